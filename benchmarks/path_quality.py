"""Success rate and excess cost against reference costs, for the planner and with parts of it switched off.

    python benchmarks/path_quality.py CASES.csv [--row SUITE:ROBOTS]... [--variant NAME]... [--paths DIR]

CASES.csv has the columns suite, scenario, robots, step_limit, reference and reference_solved. A case's file
is SUITE/SCENARIO.scen beside it. Excess cost is the total flowtime over the reference's, on the cases that
the reference solved; a robot that is not home costs the step limit. With --solve, the reference is
this package's own central solver, without rotations, in place of the file's.
"""

import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click

from gnn_planner.cli.outputs import record_runs
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner.settings import Settings
from gnn_planner.search.experts import solve
from gnn_planner.simulation.evaluation import Outcome, Trial, evaluate
from gnn_planner.world.metrics import score_paths
from gnn_planner.world.scenario import Scenario

VARIANTS = {
    "full": {},
    "no-network": {"model": "greedy"},
    "no-escape": {"escape": False},
    "no-guidance": {"guidance": False},
    "no-map": {"prior_map": False},
    "delayed-hops": {"delayed_hops": True},
}


def with_own_reference(case: dict[str, str], scenario: Scenario, seconds: float) -> dict[str, str]:
    paths = solve(scenario, "lacam", time_limit=seconds, rotations=False).paths
    if paths is None:
        return case | {"reference_solved": "0"}
    score = score_paths(paths[: int(case["step_limit"]) + 1], scenario.goals)
    return case | {"reference": str(score.cost), "reference_solved": str(int(score.solved))}


def run_row(
    scenarios: list[Scenario], cases: list[dict[str, str]], settings: Settings, jobs: int
) -> tuple[list[Outcome], str]:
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
    excess = f"{cost / reference - 1:+.2%}" if reference else "-"
    return outcomes, f"{solved / len(cases):.1%} | {excess} | {escaped:.1%}"


@click.command(help=__doc__)
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--row", "rows", multiple=True, help="Only these rows; SUITE alone takes all its sizes.")
@click.option("--variant", "variants", multiple=True, type=click.Choice(list(VARIANTS)), default=["full"])
@click.option("--model", default="default")
@click.option("--solve", "solve_seconds", type=float, help="CPU seconds a case for our own reference.")
@click.option("--jobs", default=1)
@click.option(
    "--paths", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Keep the runs here."
)
def main(
    table: Path,
    rows: tuple[str, ...],
    variants: tuple[str, ...],
    model: str,
    solve_seconds: float | None,
    jobs: int,
    paths: Path | None,
) -> None:
    groups = defaultdict(list)
    with table.open(newline="", encoding="utf-8-sig") as file:
        for case in csv.DictReader(file):
            if not rows or {case["suite"], f"{case['suite']}:{case['robots']}"} & set(rows):
                groups[case["suite"], int(case["robots"])].append(case)
    print("| Suite | Robots | Variant | Solved | Excess cost | Moves by escape |\n" + "|---" * 6 + "|")
    for (suite, robots), cases in sorted(groups.items()):
        scenarios = [
            load_scenario(table.parent / suite / f"{case['scenario']}.scen", robots) for case in cases
        ]
        if solve_seconds:
            cases = [with_own_reference(*pair, solve_seconds) for pair in zip(cases, scenarios, strict=True)]
        for variant in variants:
            settings = replace(Settings(model=model), **VARIANTS[variant])
            outcomes, figures = run_row(scenarios, cases, settings, jobs)
            print(f"| {suite} | {robots} | {variant} | {figures} |", flush=True)
            with record_runs(paths and paths / f"{suite}-{robots}-{variant}.jsonl") as record:
                for outcome in outcomes:
                    record(outcome.name, outcome.paths)


if __name__ == "__main__":
    main()
