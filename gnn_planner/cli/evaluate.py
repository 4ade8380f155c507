"""`eval`: success rate and cost, without ROS."""

from collections import defaultdict
from pathlib import Path
from statistics import mean

import click
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

from gnn_planner.cli.options import record_runs, run_options
from gnn_planner.decision.settings import Settings
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.simulation.evaluation import Outcome, Trial, evaluate
from gnn_planner.simulation.faults import Faults

_LISTED = 10  # unsolved cases, and complaints of each


@click.command("eval")
@click.argument("files", metavar="SCEN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--jobs", type=click.IntRange(1, 1024), default=1, help="Processes to spread the cases over.")
@click.option(
    "--expert", type=click.Choice(["cbs", "ecbs", "lacam"]), help="Compare flowtime with this expert."
)
@click.option(
    "--time-limit", type=click.FloatRange(0.001, 86_400), help="The expert's seconds a case, as in `solve`."
)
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
    scenarios = [load_scenario(file, robots, settings.seed) for file in files]
    faults = None
    if (loss, delay_ms, crash) != (None, None, None):
        faults = Faults(
            seed=settings.seed, loss=loss or 0.0, delay=(delay_ms or 0) / 1000, crashes=crash or 0
        )
    trial = Trial(
        settings=settings, max_steps=max_steps, faults=faults, expert=expert, expert_seconds=time_limit
    )
    errors = Console(stderr=True)
    outcomes = []
    with record_runs(paths_file) as record:
        for outcome in track(
            evaluate(scenarios, trial, jobs),
            "evaluating",
            total=len(scenarios),
            console=errors,
            transient=True,
            disable=not errors.is_terminal,
        ):
            record(outcome.name, outcome.paths)
            outcomes.append(outcome)
    _print_table(outcomes, trial)
    _print_unsolved([outcome for outcome in outcomes if not outcome.solved])


def _print_table(outcomes: list[Outcome], trial: Trial) -> None:
    by_size = defaultdict(list)
    for outcome in outcomes:
        by_size[outcome.paths.shape[1]].append(outcome)
    rows = [{"robots": str(size), **_summarise(by_size[size], trial)} for size in sorted(by_size)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in rows[0]:
        table.add_column(title, justify="right")
    for row in rows:
        table.add_row(*row.values())
    Console(width=160).print(table)


def _summarise(outcomes: list[Outcome], trial: Trial) -> dict[str, str]:
    """Flowtime, makespan, moves and seconds are means a case."""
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
        row["seconds"] = f"{mean(outcome.seconds or 0 for outcome in outcomes):.1f}"
    elif trial.settings.escape:
        row["by escape"] = f"{sum(outcome.escape_moves or 0 for outcome in outcomes) / max(moves, 1):.1%}"
    if trial.expert:
        pairs = [
            (outcome.score.cost, outcome.expert_cost)
            for outcome in outcomes
            if outcome.expert_cost is not None
        ]
        extra, best = sum(ours - theirs for ours, theirs in pairs), sum(theirs for _, theirs in pairs)
        row[f"{trial.expert} solved"] = str(len(pairs))
        row["flowtime increase"] = f"{extra / max(best, 1):+.2%}" if pairs else "-"
    return row


def _print_unsolved(unsolved: list[Outcome]) -> None:
    for outcome in unsolved[:_LISTED]:
        steps, robots = len(outcome.paths) - 1, outcome.paths.shape[1]
        click.echo(f"unsolved: {outcome.name}: {outcome.score.home} of {robots} home after {steps} steps")
        for complaint in outcome.complaints[:_LISTED]:
            click.echo(f"  {complaint}")
    if len(unsolved) > _LISTED:
        click.echo(f"and {len(unsolved) - _LISTED} more unsolved")
