"""Runs a list of processes without `ros2 launch`."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

from gnn_planner.bringup.processes import Process

_GRACE = 5.0  # seconds between SIGTERM and SIGKILL


def run_processes(processes: Sequence[Process]) -> int:
    """Run until the first process ends, another fails, or Ctrl-C. Returns 0 if the first process did.

    A process that is killed has not failed: a swarm carries on without a dead robot.
    """
    children: dict[str, subprocess.Popen] = {}
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds to `finally`
    try:
        for process in processes:
            children[process.label] = start_process(process)
        first = children[processes[0].label]
        while first.poll() is None:
            for label, child in list(children.items()):
                if child is not first and (status := child.poll()) is not None:
                    print(f"{label} has ended with status {status}", file=sys.stderr)
                    del children[label]
                    if status > 0:
                        return 1
            time.sleep(0.05)
        return int(first.returncode != 0)
    except KeyboardInterrupt:
        stop_processes(children.values())
        return int(not children or children[processes[0].label].returncode != 0)
    finally:
        stop_processes(children.values())
        signal.signal(signal.SIGTERM, previous)


def start_process(process: Process, prefix: Sequence[str] = (), **options: Any) -> subprocess.Popen:
    """`prefix` is a command that runs the process. `options` go to `Popen`."""
    return subprocess.Popen([*prefix, *process.command()], env=os.environ | process.environment, **options)


def stop_processes(children: Iterable[subprocess.Popen]) -> None:
    children = list(children)
    for child in children:
        child.terminate()
    deadline = time.monotonic() + _GRACE
    for child in children:
        try:
            child.wait(max(deadline - time.monotonic(), 0.0))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
