"""`eval`: success rate and cost, or throughput, without ROS."""

import sys
from pathlib import Path

import click

from gnn_planner.bringup.run_options import LockstepOptions
from gnn_planner.cli.eval_results import describe, group_by_team_size, list_trouble, summarise
from gnn_planner.cli.options import (
    OutputPath,
    jobs_option,
    options_of,
    scenarios_argument,
    time_limit_option,
)
from gnn_planner.cli.outputs import ProgressBar, print_table, record_rows, record_runs
from gnn_planner.cli.overwriting import check_outputs
from gnn_planner.errors import InputError
from gnn_planner.search.experts import SOLVERS
from gnn_planner.simulation.evaluation import Trial, evaluate, load_model_once
from gnn_planner.simulation.floor.faults import Faults

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@click.command("eval")
@scenarios_argument
@options_of(LockstepOptions)
@jobs_option
@click.option("--expert", type=click.Choice(SOLVERS), help="Compare flowtime with this expert.")
@time_limit_option
@click.option("--loss", type=click.FloatRange(0, 1), help="The share of packets that the radio drops.")
@click.option("--delay-ms", type=click.FloatRange(0, 60_000), help="The longest that a packet is delayed.")
@click.option("--crash", type=click.IntRange(min=0), metavar="N", help="N robots die on their way.")
@click.option("--csv", "csv_file", type=OutputPath(), help="Write a row for each case here.")
@click.option("--plot", "plot_file", type=OutputPath(), help="Draw the results here, as PNG, SVG or PDF.")
def command(
    files: tuple[Path, ...],
    options: LockstepOptions,
    jobs: int,
    expert: str | None,
    time_limit: float | None,
    loss: float | None,
    delay_ms: float | None,
    crash: int | None,
    csv_file: Path | None,
    plot_file: Path | None,
) -> None:
    """Evaluate a model without ROS. Exits with 1 after a collision.

    With --loss, --delay-ms or --crash, each robot's own state machine runs over a faulty radio.
    """
    settings, uav = options.settings, options.uav
    if time_limit and not expert:
        raise click.UsageError("--time-limit is for --expert")
    if plot_file and plot_file.suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(plot_file, f"a plot's name must end in one of {', '.join(_PLOT_SUFFIXES)}")
    check_outputs([*files, options.map_file], options.paths, csv_file, plot_file, models=[settings.model])
    faults = None
    if (loss, delay_ms, crash) != (None, None, None):
        faults = Faults(
            seed=settings.seed, loss=loss or 0.0, delay=(delay_ms or 0) / 1000, crashes=crash or 0
        )
    trial = Trial(
        settings=settings,
        max_steps=options.max_steps,
        lifelong=options.lifelong,
        uav=uav,
        faults=faults,
        expert=expert,
        expert_seconds=time_limit,
    )
    scenarios = [options.load(file, settings.seed) for file in files]
    details = {
        "source": "eval on a faulty radio" if faults else "eval with a UAV" if uav else "eval",
        "settings": trial.settings,
        "digest": load_model_once(settings.model).manifest.digest,
        "lockstep": not (faults or uav),
    }
    cases, bar = [], ProgressBar("evaluating", len(scenarios))
    with record_runs(options.paths) as record_run, record_rows(csv_file) as record_row:
        outcomes = bar.track(evaluate(scenarios, trial, jobs, bar.note))
        for scenario, outcome in zip(scenarios, outcomes, strict=True):
            cases.append(describe(outcome, trial))
            record_run(scenario, outcome.paths, goal_changes=outcome.goal_changes, **details)
            record_row(cases[-1].row)
    groups = group_by_team_size(cases)
    try:
        print_table([summarise(group, trial) for group in groups.values()])
        for line in list_trouble(cases):
            click.echo(line)
    finally:  # a table that cannot be printed must not cost the plot
        if plot_file:
            from gnn_planner.cli.eval_plot import write_plot  # matplotlib is slow to import

            write_plot(plot_file, groups, trial)
    if any(case.row["collisions"] for case in cases):
        sys.exit(1)
