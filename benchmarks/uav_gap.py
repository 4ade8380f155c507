"""What the UAV is worth: flowtime with no map, with the UAV, and with the full map.

    python benchmarks/uav_gap.py SCEN... [--robots N] [--max-steps T]

The UAV sees 12x12 cells and flies 3 cells a step. It takes off over the first robot as the robots start.
A robot that is not home costs the step limit.
"""

from pathlib import Path

import click

from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.lockstep import run_scenarios
from gnn_planner.world.validator import find_violations

VARIANTS = {"none": (False, False), "the UAV's": (False, True), "full": (True, False)}  # prior map, UAV


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--robots", default=16)
@click.option("--max-steps", default=128)
@click.option("--model", default="default")
def main(files: tuple[Path, ...], robots: int, max_steps: int, model: str) -> None:
    scenarios, network = [load_scenario(file, robots) for file in files], Model.load(model)
    solved, costs = {}, {}
    for name, (prior_map, uav) in VARIANTS.items():
        settings = Settings(model=model, prior_map=prior_map)
        runs = run_scenarios(scenarios, network, settings, max_steps, uav=uav)
        if any(find_violations(run.scenario, run.paths) for run in runs):
            raise click.ClickException(f"illegal paths with the map {name}")
        solved[name] = sum(run.score.solved for run in runs)
        costs[name] = sum(run.score.cost for run in runs) / len(runs)
    gap = costs["none"] - costs["full"]
    print("| Map | Solved | Mean flowtime | Over the full map | Gap closed |\n" + "|---" * 5 + "|")
    for name, cost in costs.items():
        closed = f"{(costs['none'] - cost) / gap:.1%}" if gap > 0 else "no gap"
        excess = cost / costs["full"] - 1
        print(f"| {name} | {solved[name]} of {len(files)} | {cost:.1f} | {excess:+.1%} | {closed} |")


if __name__ == "__main__":
    main()
