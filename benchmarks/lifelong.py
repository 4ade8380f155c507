"""Lifelong throughput and the longest gap between a robot's goals, beside planners with no network.

    python benchmarks/lifelong.py MAP [--robots N] [--steps T] [--seeds K]

Each seed draws the starts and each robot's sequence of goals. Every planner is given the same ones.
"""

from pathlib import Path
from statistics import mean

import click

import gnn_planner as gp

PLANNERS = {
    "the shield alone": {"model": "greedy", "escape": False},
    "shield and escape": {"model": "greedy"},
    "everything": {},
}


@click.command(help=__doc__)
@click.argument("map_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--robots", default=128)
@click.option("--steps", default=1000)
@click.option("--seeds", default=5)
def main(map_file: Path, robots: int, steps: int, seeds: int) -> None:
    tallies = {name: [] for name in PLANNERS}
    for seed in range(seeds):
        scenario = gp.load_scenario(map_file, robots, seed)
        for name, options in PLANNERS.items():
            outcome = gp.run(scenario, gp.Settings(seed=seed, **options), max_steps=steps, lifelong=True)
            if outcome.collisions:
                raise click.ClickException(f"{name}, seed {seed}: illegal paths")
            tallies[name].append(outcome.tally)
    print("| Planner | Goals a step | Everything, over it | Longest gap |\n" + "|---" * 4 + "|")
    ours = [tally.throughput for tally in tallies["everything"]]
    for name, runs in tallies.items():
        rates, gaps = [tally.throughput for tally in runs], [tally.longest_gap for tally in runs]
        least = min(our / rate for our, rate in zip(ours, rates, strict=True))
        print(
            f"| {name} | {mean(rates):.2f} ({min(rates):.2f} to {max(rates):.2f}) "
            f"| {mean(ours) / mean(rates):.2f} (at least {least:.2f}) | {min(gaps)} to {max(gaps)} |"
        )


if __name__ == "__main__":
    main()
