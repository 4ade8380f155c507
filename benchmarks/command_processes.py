"""The rows of commands.py that involve ROS. Each is timed as a whole process, with its children.

Nothing heavy is imported here, since a child's peak memory starts from its parent's.
"""

import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack

from gnn_planner.bringup.processes import simulation_environment
from gnn_planner.resources import share_path

ENVIRONMENT = os.environ | simulation_environment()
DEMO_MAP = str(share_path("config", "demo", "demo.map"))
ROBOTS = 2  # in the small fleet
_PATIENCE = 600.0  # seconds


def run_process(*arguments: object, stop_after: float | None = None) -> tuple[float, float]:
    """Run Python. Gives the CPU seconds of it and its children, and the largest one's peak megabytes."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL) as process:
        timer = threading.Timer(stop_after or _PATIENCE, process.terminate)
        timer.daemon = True
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
    code = os.waitstatus_to_exitcode(status)
    if code != (128 + 15 if stop_after else 0):
        raise SystemExit(f"{' '.join(command)} ended with status {code}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def run_command(*arguments: object, **options: float) -> tuple[float, float]:
    return run_process("-m", "gnn_planner", *arguments, **options)


class Fleets:
    """Simulated fleets for the operator's commands to talk to. Their own CPU time is not counted."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup, self._names = cleanup, {}

    def operate(self, scale: int, *arguments: object, **options: float) -> tuple[float, float]:
        if scale not in self._names:
            self._names[scale] = self._start(ROBOTS * scale)
        return run_command(*arguments, "--fleet", self._names[scale], "--timeout", 60, **options)

    def _start(self, robots: int) -> str:
        command = [sys.executable, "-m", "gnn_planner", "swarm", DEMO_MAP, "--stay", "--robots", str(robots)]
        swarm = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True)
        self._cleanup.enter_context(swarm)
        self._cleanup.callback(swarm.terminate)
        said = ""
        for line in swarm.stdout:
            said += line
            if (name := re.search(r"sim_[0-9a-f]+", said)) and "are up" in said:
                threading.Thread(target=swarm.stdout.read, daemon=True).start()
                return name[0]
        raise SystemExit(f"the swarm did not start:\n{said}")


def _lifelong_swarm(robots: int, steps: int) -> tuple[float, float]:
    return run_command("swarm", DEMO_MAP, "--lifelong", "--robots", robots, "--max-steps", steps)


PROCESS_ROWS = {
    "swarm: 2 robots": lambda fleets, scale: _lifelong_swarm(ROBOTS * scale, 20),
    "swarm: 100 steps": lambda fleets, scale: _lifelong_swarm(ROBOTS, 100 * scale),
    "status: 2 robots": lambda fleets, scale: fleets.operate(scale, "status", "--once"),
    "goal: 2 robots": lambda fleets, scale: fleets.operate(scale, "goal", 0, 0, 0, "--cell"),
    "stop: 2 robots": lambda fleets, scale: fleets.operate(scale, "stop"),
    "resume: 2 robots": lambda fleets, scale: fleets.operate(scale, "resume"),
    "view, for 10 s: 2 robots": lambda fleets, scale: fleets.operate(
        scale, "view", "--no-rviz", stop_after=10
    ),
}
