"""`swarm`: one ROS 2 process a robot, run to the end."""

import importlib.util
import json
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path

import click

from gnn_planner.cli.options import run_options
from gnn_planner.cli.outputs import check_outputs
from gnn_planner.decision.settings import Settings
from gnn_planner.errors import InputError
from gnn_planner.fleet.processes import BACKENDS, DEMO, prepare_swarm
from gnn_planner.fleet.supervisor import run_processes


@click.command("swarm")
@click.argument("scenario", metavar="[SCEN|MAP]", type=click.Path(path_type=Path), default=DEMO)
@click.option("--backend", default="grid", metavar="|".join(BACKENDS), help="What plays physics and sensors.")
@click.option(
    "--step-time",
    default=0.0,
    metavar="SECONDS",
    help="Make each step last at least this long, to watch the topics.",
)
@run_options
# For the launch file, which starts the processes itself and so supervises them.
@click.option("--list-for-pid", type=int, hidden=True)
def command(
    scenario: Path,
    backend: str,
    step_time: float,
    settings: Settings,
    robots: int | None,
    max_steps: int | None,
    paths_file: Path | None,
    list_for_pid: int | None,
) -> None:
    """Run a swarm of ROS 2 processes until every robot is home.

    With no scenario it runs the bundled demo. On a bare map it draws starts and goals.
    """
    if importlib.util.find_spec("rclpy") is None:
        raise InputError("rclpy", "not found; source ROS 2, or install this package with its [ros] extra")
    check_outputs([scenario], paths_file)
    processes = prepare_swarm(
        scenario,
        settings,
        supervisor=list_for_pid or os.getpid(),
        backend=backend,
        robots=robots,
        max_steps=max_steps,
        paths_file=paths_file,
        step_time=step_time,
    )
    if list_for_pid:
        click.echo(json.dumps([asdict(process) for process in processes]))
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, stopping the children
    sys.exit(run_processes(processes))
