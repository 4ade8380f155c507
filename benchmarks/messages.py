"""What feature messages earn: each model's excess cost over this package's own `solve`, on the same cases.

    python benchmarks/messages.py SCEN... --model K1 --model K3 [--robots N] [--max-steps T] [--solve SECONDS]

The first model is the baseline. An interval is 95%, from a bootstrap that draws the cases, so it is paired.
It does not cover the luck of training: for that, give a model of each seed.
"""

from pathlib import Path

import click
import numpy as np

from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner.settings import Settings
from gnn_planner.search.experts import solve
from gnn_planner.simulation.evaluation import Trial, evaluate
from gnn_planner.world.metrics import score_paths

DRAWS = 10_000


def with_interval(values: np.ndarray) -> str:
    """The first value is that of the cases as they are, and the rest are of the draws."""
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:.1%} ({low:.1%} to {high:.1%})"


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--model", "models", multiple=True, required=True)
@click.option("--robots", type=int, help="Take the first N robots of each scenario.")
@click.option("--max-steps", default=128)
@click.option("--solve", "seconds", default=1.0, help="CPU seconds a case for the reference.")
def main(
    files: tuple[Path, ...], models: tuple[str, ...], robots: int | None, max_steps: int, seconds: float
) -> None:
    scenarios, costs = [], []
    for scenario in (load_scenario(file, robots) for file in files):
        paths = solve(scenario, "lacam", time_limit=seconds, rotations=False).paths
        if paths is not None:
            scenarios.append(scenario)
            costs.append(score_paths(paths[: max_steps + 1], scenario.goals).cost)
    count, reference = len(costs), np.array(costs)
    draws = np.vstack([np.arange(count), np.random.default_rng(0).integers(count, size=(DRAWS, count))])
    print(f"`solve` solved {count} of {len(files)} cases.\n")
    print("| Model | Solved | Excess over `solve` | Less excess than the first |\n|---|---|---|---|")
    excesses = []
    for model in models:
        outcomes = list(evaluate(scenarios, Trial(settings=Settings(model=model), max_steps=max_steps), 1))
        ours = np.array([outcome.score.cost for outcome in outcomes])
        excesses.append(ours[draws].sum(axis=1) / reference[draws].sum(axis=1) - 1)
        solved, saved = sum(outcome.score.solved for outcome in outcomes), 1 - excesses[-1] / excesses[0]
        print(f"| {model} | {solved} | {with_interval(excesses[-1])} | {with_interval(saved)} |", flush=True)


if __name__ == "__main__":
    main()
