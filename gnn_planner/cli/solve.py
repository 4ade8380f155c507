"""`solve`: a central expert's paths."""

import functools
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Annotated, NamedTuple

import click
from rich.console import Console

from gnn_planner.cli.options import BatchOptions, options_of, scenarios_argument
from gnn_planner.cli.outputs import print_table, record_runs, show_progress
from gnn_planner.cli.overwriting import check_outputs
from gnn_planner.formats.libmrp import write_problem, write_schedule
from gnn_planner.formats.text import write_text
from gnn_planner.schema import option, schema
from gnn_planner.search.experts import DEFAULT_WEIGHT, SOLVERS, compile_kernels, solve
from gnn_planner.value_rules import one_of, within
from gnn_planner.workers import map_in_workers
from gnn_planner.world.metrics import Score, score_paths
from gnn_planner.world.validator import find_violations

_YAML = (".yaml", ".yml")


class _Case(NamedTuple):
    score: Score | None
    lower_bound: int
    seconds: float


@schema
class _Options(BatchOptions):
    solver: Annotated[str, one_of(*SOLVERS)] = option(
        "lacam",
        "cbs is optimal, ecbs is within --weight of it, and lacam takes crowds.",
        "|".join(SOLVERS),
    )
    weight: Annotated[float, within(1, 100)] = option(
        DEFAULT_WEIGHT, "The most that ecbs may cost, as a multiple of the optimum."
    )
    seed: int = option(0, "Breaks ties, and draws starts and goals on a bare map.")
    rotations: bool = option(True, "Whether a cycle of robots may move at once.")
    problem: Path | None = option(
        None, "Write the one scenario here, for libMultiRobotPlanning.", "FILE", writes=_YAML
    )
    schedule: Path | None = option(
        None, "Write its paths here, for libMultiRobotPlanning.", "FILE", writes=_YAML
    )


@click.command("solve")
@scenarios_argument
@options_of(_Options)
def command(files: tuple[Path, ...], options: _Options) -> None:
    """Plan with a central expert. Exits with 1 unless every case is solved."""
    solver, problem, schedule = options.solver, options.problem, options.schedule
    if (problem or schedule) and len(files) > 1:
        raise click.UsageError("--problem and --schedule take one scenario")
    scenarios = [options.load(file, options.seed) for file in files]
    check_outputs([*files, options.map_file], options.paths, problem, schedule)
    if problem:
        write_problem(problem, scenarios[0])
    expert = functools.partial(
        solve,
        solver=solver,
        seed=options.seed,
        time_limit=options.time_limit,
        rotations=options.rotations,
        weight=options.weight,
    )
    by_size, unsolved = defaultdict(list), []
    with record_runs(options.paths) as record:
        with Console(stderr=True).status("loading the solver, which is compiled on first use"):
            compile_kernels(solver)
        solutions = zip(scenarios, map_in_workers(expert, scenarios, options.jobs), strict=True)
        for scenario, solution in show_progress(solutions, "solving", len(scenarios)):
            score = None
            if solution.paths is None:
                unsolved.append(f"unsolved: {scenario.name}: {solution.reason}")
                if schedule and schedule.exists():
                    write_text(schedule, "")  # an earlier run's paths must not pass for this one's
            else:
                if violations := find_violations(scenario, solution.paths):
                    unsolved.append(f"collided: {scenario.name}: {violations[0]}")
                else:
                    score = score_paths(solution.paths, scenario.goals)
                record(scenario, solution.paths, source=f"the {solver} expert")
                if schedule:
                    write_schedule(schedule, solution.paths, solution.seconds)
            by_size[scenario.robots].append(_Case(score, solution.lower_bound, solution.seconds))
    print_table([_summarise(robots, cases) for robots, cases in sorted(by_size.items())])
    if unsolved:
        click.echo("\n".join(unsolved))
        sys.exit(1)


def _summarise(robots: int, cases: list[_Case]) -> dict[str, str]:
    """Flowtime and its bound are totals over the solved cases; makespan is their mean."""
    scores, seconds = [case.score for case in cases if case.score], [case.seconds for case in cases]
    return {
        "robots": str(robots),
        "cases": str(len(cases)),
        "solved": str(len(scores)),
        "total flowtime": str(sum(score.cost for score in scores)) if scores else "-",
        "lower bound": str(sum(case.lower_bound for case in cases if case.score)) if scores else "-",
        "makespan": f"{mean(score.makespan for score in scores):.1f}" if scores else "-",
        "mean s": f"{mean(seconds):.4f}",
        "max s": f"{max(seconds):.4f}",
    }
