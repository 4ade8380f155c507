"""The cost of a whole fleet step over DDS, against one plain all-to-all round between as many processes.

python benchmarks/dds_step.py --robots 10 --side 20
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
from swarm_runs import ALL_UP, RESULT, format_megabytes, running, write_random_scenario

from gnn_planner.bringup.grid_backend import grid_processes
from gnn_planner.bringup.processes import Process, simulation_environment
from gnn_planner.bringup.run_options import GridOptions
from gnn_planner.bringup.simulated_run import prepare_simulation
from gnn_planner.bringup.supervisor import start_process, stop_processes


def time_plain_round(peers: int, rounds: int) -> tuple[float, float]:
    """Wall and CPU seconds, with the swarm's own DDS settings."""
    peer = Process(
        label="peer",
        program=[sys.executable, str(Path(__file__).with_name("dds_plain_peer.py")), str(peers), str(rounds)],
        namespace=f"/plain_{os.getpid()}",
        parameters={},
        environment=simulation_environment(),
    )
    children = [start_process(peer, stdout=subprocess.PIPE) for _ in range(peers)]
    try:
        wall, cpu = np.array([child.stdout.readline().split() for child in children], float).T
    finally:
        stop_processes(children)
    return wall.mean() / rounds, cpu.sum() / rounds


@click.command(context_settings={"show_default": True})
@click.option("--robots", default=10)
@click.option("--side", default=20, help="Of the map, in cells.")
@click.option("--seed", default=0)
@click.option("--rounds", default=20, help="Of the plain exchange; 0 leaves it out.")
def main(robots: int, side: int, seed: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scenario = write_random_scenario(folder, side, robots, seed)
        with running(grid_processes(prepare_simulation(GridOptions(scenario=scenario), os.getpid()))) as run:
            run.read_until(ALL_UP)
            start_cpu = run.cpu_seconds()
            result = run.read_until(RESULT)
            cpu, memory = run.cpu_seconds() - start_cpu, run.robot_megabytes()
    wall, cpu = float(result["seconds"]) / int(result["steps"]), cpu / int(result["steps"])
    print(f"start        {start_cpu / (robots + 1):.2f} s of CPU a process")
    print(f"robot        {format_megabytes(memory)}")
    print(f"fleet step   {wall * 1e3:.1f} ms wall, {cpu * 1e3:.1f} ms CPU")
    if rounds:
        plain_wall, plain_cpu = time_plain_round(robots, rounds)
        print(f"plain round  {plain_wall * 1e3:.1f} ms wall, {plain_cpu * 1e3:.1f} ms CPU")
        print(f"ratio        {wall / plain_wall:.2f} wall, {cpu / plain_cpu:.2f} CPU")


if __name__ == "__main__":
    main()
