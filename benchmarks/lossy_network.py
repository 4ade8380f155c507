"""Robots in separate network namespaces, over UDP with loss from nftables, while one is killed and restarted.

Needs root, iproute2 and nftables. The namespaces are joined only to each other, and are removed at the end.

sudo .venv/bin/python benchmarks/lossy_network.py
"""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from swarm_runs import ALL_UP, RESULT, running, write_random_scenario

from gnn_planner.bringup.grid_backend import grid_processes
from gnn_planner.bringup.processes import Process
from gnn_planner.bringup.run_options import GridOptions
from gnn_planner.bringup.simulated_run import prepare_simulation
from gnn_planner.bringup.supervisor import start_process
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.world.validator import find_violations

SUBNET = "10.77.0"  # the world is .1, and the robots follow
# Shared memory would bypass the namespaces. Discovery is by multicast, as on a real network.
UDP_ONLY = {
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_STATIC_PEERS": "",
}
ROBOT_TIMING = {"silence": 2.0, "patience": 5.0, "heartbeat": 0.5, "repeat": 0.05}
WORLD_TIMING = {"move_timeout": 5.0}

# A robot's link to the world stands for the wires to its own sensors and wheels, so it loses nothing.
RULES = """table ip radio {{
    chain input {{
        type filter hook input priority 0;
        iif "eth0" ip saddr != {{ {subnet}.1, {own} }} ip protocol udp counter \
            numgen random mod 1000 < {loss} counter drop
    }}
}}"""


def ip(arguments: str, stdin: str | None = None) -> str:
    return subprocess.run(
        ["ip", *arguments.split()], input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@contextmanager
def lossy_network(labels: list[str], loss: float) -> Iterator[dict[str, str]]:
    """Yields a namespace for each label, all on one bridge. The first is the world's."""
    hub = f"gnn{os.getpid()}_hub"
    hosts = {label: f"gnn{os.getpid()}_{label}" for label in labels}
    with ExitStack() as cleanup:
        for namespace in (hub, *hosts.values()):
            ip(f"netns add {namespace}")
            cleanup.callback(ip, f"netns delete {namespace}")
        ip(f"-n {hub} link add bridge0 up type bridge mcast_snooping 0")
        for index, host in enumerate(hosts.values()):
            address = f"{SUBNET}.{index + 1}"
            ip(f"-n {hub} link add port{index} up master bridge0 type veth peer eth0 netns {host}")
            ip(f"-n {host} address add {address}/24 dev eth0")
            ip(f"-n {host} link set eth0 up")
            ip(f"-n {host} link set lo up")
            ip(f"-n {host} route add 224.0.0.0/4 dev eth0")
            if index:
                ip(
                    f"netns exec {host} nft -f -",
                    RULES.format(subnet=SUBNET, own=address, loss=round(1000 * loss)),
                )
        yield hosts


def count_datagrams(hosts: list[str]) -> np.ndarray:
    """How many came from other robots, and how many of those were dropped."""
    listings = (ip(f"netns exec {host} nft list ruleset") for host in hosts)
    return np.array([re.findall(r"packets (\d+)", listing) for listing in listings], int).sum(axis=0)


def on_the_network(process: Process, timing: dict[str, float]) -> Process:
    environment = {name: value for name, value in process.environment.items() if "PROFILES" not in name}
    return replace(process, environment=environment | UDP_ONLY, parameters=process.parameters | timing)


@click.command(context_settings={"show_default": True})
@click.option("--robots", default=6)
@click.option("--side", default=10, help="Of the map, in cells.")
@click.option("--seed", default=0)
@click.option("--loss", default=0.2, help="The share of datagrams between robots that is dropped.")
@click.option("--down", default=8.0, help="Seconds from the kill to the restart.")
def main(robots: int, side: int, seed: int, loss: float, down: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scenario_file, paths_file = (
            write_random_scenario(folder, side, robots, seed),
            Path(folder) / "paths.jsonl",
        )
        scenario = load_scenario(scenario_file)
        options = GridOptions(scenario=scenario_file, paths=paths_file, step_time=0.5)
        world, *fleet = grid_processes(prepare_simulation(options, os.getpid()))
        processes = [
            on_the_network(world, WORLD_TIMING),
            *(on_the_network(robot, ROBOT_TIMING) for robot in fleet),
        ]
        victim = 1 + int(abs(scenario.goals - scenario.starts).sum(axis=1).argmax())  # the farthest from home
        with lossy_network([process.label for process in processes], loss) as hosts:

            def prefix(process: Process) -> list[str]:
                return ["ip", "netns", "exec", hosts[process.label]]

            with running(processes, prefix) as run:
                run.read_until(ALL_UP)
                run.read_until(r"step [1-9]")
                run.children[victim].kill()
                print(f"killed {processes[victim].label}", flush=True)
                time.sleep(down)
                run.children.append(start_process(processes[victim], prefix(processes[victim])))
                print(f"restarted {processes[victim].label}", flush=True)
                result = run.read_until(RESULT)
                status = run.children[0].wait()
            datagrams, dropped = count_datagrams(list(hosts.values())[1:])
        paths = np.array(json.loads(paths_file.read_text())["paths"], np.int32).transpose(1, 0, 2)[..., ::-1]
    violations = find_violations(scenario, paths)
    print(f"nftables dropped {dropped} of {datagrams} datagrams between robots ({dropped / datagrams:.1%})")
    print(f"{result.string.strip()}; the validator finds {len(violations)} violations")
    raise SystemExit(status or bool(violations))


if __name__ == "__main__":
    main()
