"""Bytes received and CPU time per robot and second, for 100 and 1,000 robots at one density.

python benchmarks/fleet_scaling.py

Each robot runs its onboard code on the simulated floor, on a perfect radio. Bytes count every packet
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
from gnn_planner.simulation.floor.episode import run_episode
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.simulation.floor.setup import uniform_setup
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario

DENSITY = 0.025  # robots a cell, as in the paper


def measure(robots: int, seed: int, seconds: int, model: Model) -> dict[str, float]:
    rng, side = np.random.default_rng(seed), round(math.sqrt(robots / DENSITY))
    scenario = draw_scenario("scaling", random_map(side, side, 0.1, rng), robots, rng)
    started = time.process_time()
    run = run_episode(uniform_setup(scenario, Faults(seed=seed), seconds=seconds), model, Settings())
    cpu = time.process_time() - started
    return {"cpu": cpu, "collisions": len(run.contacts), "driven": robots * run.seconds, **run.counters}


@click.command(help=__doc__)
@click.option("--seconds", default=15)
@click.option("--model", "model_name", default="default")
def main(seconds: int, model_name: str) -> None:
    model = Model.load(model_name)
    load_kernels(model, Settings())
    measure(10, 0, seconds, model)
    totals: dict[int, Counter[str]] = {100: Counter(), 1000: Counter()}
    for seed, robots in enumerate([100] * 3 + [1000] + [100] * 3):  # the machine's speed drifts
        totals[robots].update(measure(robots, seed, seconds, model))
    print(f"collisions: {sum(total['collisions'] for total in totals.values())}")
    for name, key, scale in (("bytes received", "bytes_received", 1), ("CPU microseconds", "cpu", 1e6)):
        small, large = (scale * total[key] / total["driven"] for total in totals.values())
        print(f"{name} per robot-second: {small:.0f} at 100, {large:.0f} at 1,000 ({large / small - 1:+.0%})")


if __name__ == "__main__":
    main()
