"""Bytes received and CPU time per robot and step, for 100 and 1,000 robots at one density.

python benchmarks/fleet_scaling.py

Each robot is the onboard state machine in the fault simulator, on a perfect radio. Bytes count every packet
on a subscribed tile, in range or not. CPU time includes the simulator's own, and starting the robots.
"""

import math
import time
from collections import Counter

import click
import numpy as np

from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.warm_up import load_kernels
from gnn_planner.simulation.floor.episode import run_with_faults
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario

DENSITY = 0.025  # robots a cell, as in the paper


def measure(robots: int, seed: int, steps: int, model: Model) -> dict[str, float]:
    rng, side = np.random.default_rng(seed), round(math.sqrt(robots / DENSITY))
    scenario = draw_scenario("scaling", random_map(side, side, 0.1, rng), robots, rng)
    started = time.process_time()
    run = run_with_faults(scenario, model, Settings(), Faults(seed=seed), steps)
    return {"cpu": time.process_time() - started, "collisions": run.collisions, **run.counters}


@click.command(help=__doc__)
@click.option("--steps", default=15)
@click.option("--model", "model_name", default="default")
def main(steps: int, model_name: str) -> None:
    model = Model.load(model_name)
    load_kernels(model, Settings())
    measure(10, 0, steps, model)
    totals: dict[int, Counter[str]] = {100: Counter(), 1000: Counter()}
    for seed, robots in enumerate([100] * 3 + [1000] + [100] * 3):  # the machine's speed drifts
        totals[robots].update(measure(robots, seed, steps, model))
    print(f"collisions: {sum(total['collisions'] for total in totals.values())}")
    for name, key, scale in (("bytes received", "bytes_received", 1), ("CPU microseconds", "cpu", 1e6)):
        small, large = (scale * total[key] / total["steps"] for total in totals.values())
        print(f"{name} per robot-step: {small:.0f} at 100, {large:.0f} at 1,000 ({large / small - 1:+.0%})")


if __name__ == "__main__":
    main()
