"""`solve`: a central expert's paths."""

import functools
import math
import multiprocessing
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

from gnn_planner.cli.options import paths_option, record_runs, robots_option
from gnn_planner.errors import InputError
from gnn_planner.formats.libmrp import write_problem, write_schedule
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.search.experts import (
    DEFAULT_TIME_LIMIT,
    DEFAULT_WEIGHT,
    SOLVERS,
    Solution,
    compile_kernels,
    solve,
)
from gnn_planner.world.metrics import Score, score_paths
from gnn_planner.world.scenario import Scenario

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


class _Case(NamedTuple):
    score: Score | None
    lower_bound: int
    seconds: float


def _refuse_nan(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise click.BadParameter("nan is not a number")
    return value


@click.command("solve")
@click.argument("files", metavar="SCEN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--solver",
    type=click.Choice(SOLVERS),
    default="lacam",
    help="cbs is optimal, ecbs is within --weight of it, and lacam takes crowds.",
)
@robots_option
@click.option(
    "--time-limit",
    type=click.FloatRange(0.001, 86_400),
    metavar="S",
    callback=_refuse_nan,
    help=f"CPU seconds a case; lacam uses them all. Unset: {DEFAULT_TIME_LIMIT:g}, and lacam ends early.",
)
@click.option(
    "--weight",
    type=click.FloatRange(1, 100),
    default=DEFAULT_WEIGHT,
    callback=_refuse_nan,
    help="The most that ecbs may cost, as a multiple of the optimum.",
)
@click.option("--rotations/--no-rotations", default=True, help="Whether a cycle of robots may move at once.")
@click.option("--seed", default=0, help="Breaks ties, and draws starts and goals on a bare map.")
@click.option("--jobs", type=click.IntRange(1, 1024), default=1, help="Processes to spread the cases over.")
@paths_option
@click.option("--problem", type=_OUTPUT, help="Write the one scenario here, as libMultiRobotPlanning YAML.")
@click.option("--schedule", type=_OUTPUT, help="Write its paths here, as libMultiRobotPlanning YAML.")
def command(
    files: tuple[Path, ...],
    solver: str,
    robots: int | None,
    time_limit: float | None,
    weight: float,
    rotations: bool,
    seed: int,
    jobs: int,
    paths_file: Path | None,
    problem: Path | None,
    schedule: Path | None,
) -> None:
    """Plan with a central expert. Exits with 1 unless every case is solved."""
    if (problem or schedule) and len(files) > 1:
        raise click.UsageError("--problem and --schedule take one scenario")
    scenarios = [load_scenario(file, robots, seed) for file in files]
    _check_outputs(files, [path for path in (paths_file, problem, schedule) if path])
    if problem:
        write_problem(problem, scenarios[0])
    expert = functools.partial(
        solve, solver=solver, time_limit=time_limit, seed=seed, rotations=rotations, weight=weight
    )
    errors = Console(stderr=True)
    by_size, unsolved = defaultdict(list), []
    with record_runs(paths_file) as record:
        with errors.status("loading the solver, which is compiled on first use"):
            compile_kernels(solver)
        solutions = zip(scenarios, _solve_all(expert, scenarios, jobs), strict=True)
        for scenario, solution in track(
            solutions,
            "solving",
            total=len(scenarios),
            console=errors,
            transient=True,
            disable=not errors.is_terminal,
        ):
            score = None
            if solution.paths is None:
                unsolved.append(f"unsolved: {scenario.name}: {solution.reason}")
            else:
                score = score_paths(solution.paths, scenario.goals)
                record(scenario.name, solution.paths)
                if schedule:
                    write_schedule(schedule, solution.paths, solution.seconds)
            by_size[scenario.robots].append(_Case(score, solution.lower_bound, solution.seconds))
    _print_table(by_size)
    if unsolved:
        click.echo("\n".join(unsolved))
        sys.exit(1)


def _check_outputs(inputs: tuple[Path, ...], outputs: list[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(path, "is already an input or another output; it would be overwritten")
        if not path.parent.is_dir():
            raise InputError(path, "cannot be written: its folder is missing")
        taken.add(path.resolve())


def _solve_all(
    expert: Callable[[Scenario], Solution], scenarios: list[Scenario], jobs: int
) -> Iterator[Solution]:
    if min(jobs, len(scenarios)) == 1:
        yield from map(expert, scenarios)
        return
    pool = ProcessPoolExecutor(min(jobs, len(scenarios)), multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(expert, scenarios)
    finally:
        pool.shutdown(cancel_futures=True)


def _print_table(by_size: dict[int, list[_Case]]) -> None:
    """Flowtime and its bound are totals over the solved cases; makespan is their mean."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in (
        "robots",
        "cases",
        "solved",
        "total flowtime",
        "lower bound",
        "makespan",
        "mean s",
        "max s",
    ):
        table.add_column(title, justify="right")
    for robots, cases in sorted(by_size.items()):
        scores, seconds = [case.score for case in cases if case.score], [case.seconds for case in cases]
        costs = ["-"] * 3
        if scores:
            bound = sum(case.lower_bound for case in cases if case.score)
            makespan = mean(score.makespan for score in scores)
            costs = [str(sum(score.cost for score in scores)), str(bound), f"{makespan:.1f}"]
        counts = map(str, (robots, len(cases), len(scores)))
        table.add_row(*counts, *costs, f"{mean(seconds):.4f}", f"{max(seconds):.4f}")
    Console(width=160).print(table)
