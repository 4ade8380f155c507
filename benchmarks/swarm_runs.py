"""What the swarm benchmarks share: a run whose output, CPU time and memory can be read. Linux only."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gnn_planner.bringup.processes import Process
from gnn_planner.bringup.supervisor import start_process, stop_processes
from gnn_planner.formats.movingai import write_scenario
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario

ALL_UP = r"All \d+ robots are up"
RESULT = r"robots home after (?P<steps>\d+) steps \((?P<seconds>[\d.]+) s\).* (?P<collisions>\d+) collisions"


@dataclass
class SwarmRun:
    children: list[subprocess.Popen]  # the world, then each robot

    def read_until(self, pattern: str) -> re.Match:
        """Copy the world's output to stderr, up to a line that matches."""
        for line in self.children[0].stdout:
            print(f"  {line}", end="", file=sys.stderr)
            if match := re.search(pattern, line):
                return match
        raise SystemExit(f"the world ended without printing {pattern!r}")

    def cpu_seconds(self) -> float:
        """User and system time of all the processes so far."""
        return sum(cpu_seconds(child.pid) for child in self.children)

    def robot_megabytes(self) -> dict[str, float]:
        """The largest robot's resident, proportional and private memory."""
        texts = [Path(f"/proc/{child.pid}/smaps_rollup").read_text() for child in self.children[1:]]
        keys = {"resident": "Rss", "proportional": "Pss", "private": "Anonymous"}
        return {
            name: max(int(re.search(rf"{key}: +(\d+)", text)[1]) for text in texts) * 1024 / 1e6
            for name, key in keys.items()
        }


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads so far."""
    stat = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
    return (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def running(
    processes: Sequence[Process], prefix: Callable[[Process], Sequence[str]] = lambda process: ()
) -> Iterator[SwarmRun]:
    world, *robots = processes
    run = SwarmRun([start_process(world, prefix(world), stdout=subprocess.PIPE, text=True)])
    try:
        run.children.extend(start_process(robot, prefix(robot)) for robot in robots)
        yield run
    finally:
        stop_processes(run.children)


def write_random_scenario(folder: str, side: int, robots: int, seed: int) -> Path:
    """A square map with 10% obstacles."""
    rng, path = np.random.default_rng(seed), Path(folder) / "random.scen"
    write_scenario(path, draw_scenario(path.name, random_map(side, side, 0.1, rng), robots, rng))
    return path


def format_megabytes(memory: dict[str, float]) -> str:
    return ", ".join(f"{size:.1f} MB {name}" for name, size in memory.items())
