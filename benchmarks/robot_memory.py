"""Whether a robot process grows: robots drive nose to tail through a long winding corridor, over DDS.

python benchmarks/robot_memory.py --steps 10000
"""

import math
import os
import tempfile
from pathlib import Path

import click
import numpy as np
from swarm_runs import ALL_UP, RESULT, format_megabytes, running

from gnn_planner.bringup.grid_backend import grid_processes
from gnn_planner.bringup.run_options import GridOptions
from gnn_planner.bringup.simulated_run import prepare_simulation
from gnn_planner.formats.movingai import write_scenario
from gnn_planner.world.scenario import Scenario


def winding_corridor(length: int, robots: int) -> Scenario:
    side = 4 * math.ceil(math.sqrt(2 * (length + robots)) / 4) + 1
    blocked = np.zeros((side, side), np.bool_)
    blocked[1::4, :-1] = blocked[3::4, 1:] = True
    starts = np.array([(0, col) for col in range(robots)])
    return Scenario("corridor", blocked, starts, starts + np.array([side - 1, side - robots]))


@click.command(context_settings={"show_default": True})
@click.option("--steps", default=10_000)
@click.option("--robots", default=2)
def main(steps: int, robots: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scenario_file = Path(folder) / "corridor.scen"
        write_scenario(scenario_file, winding_corridor(steps, robots))
        with running(
            grid_processes(
                prepare_simulation(GridOptions(scenario=scenario_file, max_steps=steps), os.getpid())
            )
        ) as run:
            run.read_until(ALL_UP)
            match, shown = None, -steps
            while not (match and match["steps"]):
                match = run.read_until(rf"step (?P<step>\d+):|{RESULT}")
                step = int(match["steps"] or match["step"])
                if step - shown >= steps // 10 or match["steps"]:
                    print(f"step {step:6}  {format_megabytes(run.robot_megabytes())}", flush=True)
                    shown = step


if __name__ == "__main__":
    main()
