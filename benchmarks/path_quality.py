"""Success rate and excess cost against reference costs, for the planner and with parts of it switched off.

    python benchmarks/path_quality.py CASES.csv [--row SUITE:ROBOTS]... [--variant NAME]... [--paths DIR]

CASES.csv has the columns suite, scenario, robots, step_limit, reference and reference_solved. A case's file
is SUITE/SCENARIO.scen beside it. Excess cost is the total flowtime over the reference's, on the cases that
the reference solved; a robot that is not home costs the step limit.
"""

import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click

from gnn_planner.cli.outputs import record_runs
from gnn_planner.decision.settings import Settings
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.simulation.evaluation import Outcome, Trial, evaluate
from gnn_planner.world.metrics import score_paths

VARIANTS = {
    "full": {},
    "no-network": {"model": "greedy"},
    "no-escape": {"escape": False},
    "no-map": {"prior_map": False},
    "delayed-hops": {"delayed_hops": True},
}


def run_row(
    folder: Path, cases: list[dict[str, str]], settings: Settings, jobs: int
) -> tuple[list[Outcome], str]:
    files = [folder / case["suite"] / f"{case['scenario']}.scen" for case in cases]
    scenarios = [load_scenario(file, int(cases[0]["robots"])) for file in files]
    limits = [int(case["step_limit"]) for case in cases]
    outcomes = list(evaluate(scenarios, Trial(settings=settings, max_steps=max(limits)), jobs))
    solved = cost = reference = 0
    for case, scenario, limit, outcome in zip(cases, scenarios, limits, outcomes, strict=True):
        if outcome.collisions:
            raise click.ClickException(f"{outcome.name} has illegal paths")
        score = score_paths(outcome.paths[: limit + 1], scenario.goals)
        solved += score.solved
        if case["reference_solved"] == "1":
            cost, reference = cost + score.cost, reference + int(case["reference"])
    escaped = sum(outcome.escape_moves for outcome in outcomes) / sum(
        outcome.score.moves for outcome in outcomes
    )
    return outcomes, f"{solved / len(cases):.1%} | {cost / reference - 1:+.2%} | {escaped:.1%}"


@click.command(help=__doc__)
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--row", "rows", multiple=True, help="Only these rows; SUITE alone takes all its sizes.")
@click.option("--variant", "variants", multiple=True, type=click.Choice(list(VARIANTS)), default=["full"])
@click.option("--model", default="default")
@click.option("--jobs", default=1)
@click.option(
    "--paths", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Keep the runs here."
)
def main(
    table: Path, rows: tuple[str, ...], variants: tuple[str, ...], model: str, jobs: int, paths: Path | None
) -> None:
    groups = defaultdict(list)
    with table.open(newline="", encoding="utf-8-sig") as file:
        for case in csv.DictReader(file):
            if not rows or {case["suite"], f"{case['suite']}:{case['robots']}"} & set(rows):
                groups[case["suite"], int(case["robots"])].append(case)
    print("| Suite | Robots | Variant | Solved | Excess cost | Moves by escape |\n" + "|---" * 6 + "|")
    for (suite, robots), cases in sorted(groups.items()):
        for variant in variants:
            settings = replace(Settings(model=model), **VARIANTS[variant])
            outcomes, figures = run_row(table.parent, cases, settings, jobs)
            print(f"| {suite} | {robots} | {variant} | {figures} |", flush=True)
            with record_runs(paths and paths / f"{suite}-{robots}-{variant}.jsonl") as record:
                for outcome in outcomes:
                    record(outcome.name, outcome.paths)


if __name__ == "__main__":
    main()
