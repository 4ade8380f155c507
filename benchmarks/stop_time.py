"""Seconds from starting `gnn-planner stop` until every robot of two fleets has stopped.

The robots are the real onboard processes, on loopback. The baseline is a plain rclpy program that is told the
two topics, and publishes on each until it is ended.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from gnn_planner.bringup.hardware_backend import hardware_processes
from gnn_planner.bringup.processes import simulation_environment
from gnn_planner.bringup.supervisor import start_process, stop_processes
from gnn_planner.nodes.operator.client import connect
from gnn_planner.nodes.operator.stop_order import StopOrder
from gnn_planner.nodes.reports import Roster

FLEETS = ("sim_east", "sim_west")
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
PLAIN = """
import sys, time, rclpy
from std_msgs.msg import Bool
rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
node = rclpy.create_node("plain")
publishers = [node.create_publisher(Bool, f"/{fleet}/stop", 10) for fleet in sys.argv[1:]]
while rclpy.ok():
    for publisher in publishers:
        publisher.publish(Bool(data=True))
    time.sleep(0.05)
"""
COMMANDS = {
    "stop": [sys.executable, "-m", "gnn_planner", "stop"],
    "plain rclpy": [sys.executable, "-c", PLAIN, *FLEETS],
}


def start_fleet(folder: Path, fleet: str, robots: int) -> list[subprocess.Popen]:
    members = ", ".join(
        f"{{name: r{index}, start: [{0.3 + 0.6 * index}, 0.3, 0]}}" for index in range(robots)
    )
    file = folder / f"{fleet}.yaml"
    file.write_text(f"version: 1\nname: {fleet}\narea: {{size: [30, 3]}}\nrobots: [{members}]\n")
    processes = hardware_processes(file, None, os.getpid())
    return [start_process(process, stderr=subprocess.DEVNULL) for process in processes]


@click.command(help=__doc__)
@click.option("--robots", default=3, help="In each fleet.")
@click.option("--runs", default=20)
def main(robots: int, runs: int) -> None:
    os.environ.update(simulation_environment())
    seconds: dict[str, list[float]] = {name: [] for name in COMMANDS}
    with tempfile.TemporaryDirectory() as folder, connect(FLEETS[0]) as desk:
        rosters = {fleet: Roster(desk, fleet) for fleet in FLEETS}
        children = [child for fleet in FLEETS for child in start_fleet(Path(folder), fleet, robots)]

        def all_are(stopped: bool) -> bool:
            states = [report.stopped for roster in rosters.values() for report in roster.latest.values()]
            return states == [stopped] * robots * len(FLEETS)

        def resume() -> None:
            for fleet, roster in rosters.items():
                order = StopOrder(desk, fleet, roster, stop=False)
                desk.wait(60, lambda order=order: not order.repeat())
            assert desk.wait(120, lambda: all_are(False))
            desk.wait(2.0)

        try:
            for name, command in list(COMMANDS.items()) * runs:
                resume()
                began, child = time.monotonic(), subprocess.Popen(command, **QUIET)
                children.append(child)
                assert desk.wait(30, lambda: all_are(True))
                seconds[name].append(time.monotonic() - began)
                child.send_signal(signal.SIGINT)
                desk.wait(30, lambda child=child: child.poll() is not None)
        finally:
            stop_processes(children)
    for name, times in seconds.items():
        ratio = statistics.median(times) / statistics.median(seconds["plain rclpy"])
        print(f"{name}: median {statistics.median(times):.2f} s ({ratio:.1f}x), worst {max(times):.2f} s")


if __name__ == "__main__":
    main()
