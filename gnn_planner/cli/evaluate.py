"""`eval`: success rate and cost, without ROS."""

from collections import defaultdict
from pathlib import Path
from statistics import mean

import click

from gnn_planner.cli.options import jobs_option, run_options, scenarios_argument, time_limit_option
from gnn_planner.cli.outputs import check_outputs, print_table, record_runs, show_progress
from gnn_planner.decision.settings import Settings
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.search.experts import SOLVERS
from gnn_planner.simulation.evaluation import Outcome, Trial, evaluate
from gnn_planner.simulation.faults import Faults

_LISTED = 10  # cases in trouble, and complaints of each


@click.command("eval")
@scenarios_argument
@jobs_option
@click.option("--expert", type=click.Choice(SOLVERS), help="Compare flowtime with this expert.")
@time_limit_option
@click.option("--loss", type=click.FloatRange(0, 1), help="The share of frames that the radio drops.")
@click.option("--delay-ms", type=click.FloatRange(0, 60_000), help="The longest that a frame is delayed.")
@click.option("--crash", type=click.IntRange(min=0), metavar="N", help="N robots die on their way.")
@run_options
def command(
    files: tuple[Path, ...],
    jobs: int,
    expert: str | None,
    time_limit: float | None,
    loss: float | None,
    delay_ms: float | None,
    crash: int | None,
    settings: Settings,
    robots: int | None,
    max_steps: int | None,
    paths_file: Path | None,
) -> None:
    """Evaluate a model without ROS.

    With --loss, --delay-ms or --crash, each robot's own state machine runs over a faulty radio.
    """
    if time_limit and not expert:
        raise click.UsageError("--time-limit is for --expert")
    check_outputs(files, paths_file)
    scenarios = [load_scenario(file, robots, settings.seed) for file in files]
    faults = None
    if (loss, delay_ms, crash) != (None, None, None):
        faults = Faults(
            seed=settings.seed, loss=loss or 0.0, delay=(delay_ms or 0) / 1000, crashes=crash or 0
        )
    trial = Trial(
        settings=settings, max_steps=max_steps, faults=faults, expert=expert, expert_seconds=time_limit
    )
    by_size = defaultdict(list)
    with record_runs(paths_file) as record:
        for outcome in show_progress(evaluate(scenarios, trial, jobs), "evaluating", len(scenarios)):
            record(outcome.name, outcome.paths)
            by_size[outcome.paths.shape[1]].append(outcome)
    print_table([{"robots": str(size), **_summarise(by_size[size], trial)} for size in sorted(by_size)])
    outcomes = [outcome for size in sorted(by_size) for outcome in by_size[size]]
    _print_trouble([outcome for outcome in outcomes if outcome.cut_off or not outcome.solved])


def _summarise(outcomes: list[Outcome], trial: Trial) -> dict[str, str]:
    """Flowtime, makespan and moves are means a case; the counts of robots are totals."""
    moves = sum(outcome.score.moves for outcome in outcomes)
    row = {
        "cases": str(len(outcomes)),
        "solved": f"{mean(outcome.solved for outcome in outcomes):.1%}",
        "collisions": str(sum(outcome.collisions for outcome in outcomes)),
        "flowtime": f"{mean(outcome.score.cost for outcome in outcomes):.1f}",
        "makespan": f"{mean(outcome.score.makespan for outcome in outcomes):.1f}",
        "moves": f"{moves / len(outcomes):.1f}",
    }
    if trial.faults:
        row["home"] = str(sum(outcome.score.home for outcome in outcomes))
        row["dead"] = str(sum(outcome.dead for outcome in outcomes))
        row["cut off"] = str(sum(outcome.cut_off for outcome in outcomes))
    elif trial.settings.escape:
        row["by escape"] = f"{sum(outcome.escape_moves or 0 for outcome in outcomes) / max(moves, 1):.1%}"
    if trial.expert:
        pairs = [
            (outcome.score.cost, outcome.expert_cost)
            for outcome in outcomes
            if outcome.score.solved and outcome.expert_cost is not None
        ]
        extra, best = sum(ours - theirs for ours, theirs in pairs), sum(theirs for _, theirs in pairs)
        row["both solved"] = str(len(pairs))
        row["flowtime increase"] = f"{extra / max(best, 1):+.2%}" if pairs else "-"
    return row


def _print_trouble(outcomes: list[Outcome]) -> None:
    for outcome in outcomes[:_LISTED]:
        score, robots = outcome.score, outcome.paths.shape[1]
        verdict, end = (
            ("cut off", "") if outcome.solved else ("unsolved", f" at the limit of {score.makespan} steps")
        )
        click.echo(f"{verdict}: {outcome.name}: {score.home} of {robots} home{end}")
        for complaint in outcome.complaints[:_LISTED]:
            click.echo(f"  {complaint}")
    if len(outcomes) > _LISTED:
        click.echo(f"and {len(outcomes) - _LISTED} more such cases")
