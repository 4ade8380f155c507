"""`swarm`: one ROS 2 process a robot."""

import importlib.util
import json
import os
import signal
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from gnn_planner.cli.options import gridding_options, lifelong_option, run_options, uav_option
from gnn_planner.cli.outputs import check_outputs
from gnn_planner.decision.settings import Settings
from gnn_planner.errors import InputError
from gnn_planner.fleet.grid import grid_processes
from gnn_planner.fleet.hardware import hardware_processes
from gnn_planner.fleet.processes import Process
from gnn_planner.fleet.simulation import prepare_simulation
from gnn_planner.fleet.supervisor import run_processes
from gnn_planner.resources import share_path

DEMO = share_path("config", "demo", "demo.scen")

# The options that only one backend takes. The hardware backend has the rest from its fleet file.
_OWN_OPTIONS = {
    "grid": ("step_time", "stay", "lifelong"),
    "gazebo": (),
    "hardware": ("fleet", "robot"),
}


@click.command("swarm")
@click.argument("scenario", metavar="[SCEN|MAP]", type=click.Path(path_type=Path), default=DEMO)
@click.option("--backend", default="grid", metavar="|".join(_OWN_OPTIONS), help="What the robots run on.")
@uav_option
@run_options
@gridding_options
@click.option("--step-time", type=float, metavar="SECONDS", help="Grid: the least that a step lasts.")
@click.option("--stay", is_flag=True, help="Grid: wait for new goals once all are home, until Ctrl-C.")
@lifelong_option
@click.option("--fleet", type=click.Path(path_type=Path), metavar="FILE", help="Hardware: the fleet file.")
@click.option("--robot", metavar="NAME", help="Hardware: start only this robot, or `uav`. By default, all.")
# For the launch file, which starts the processes itself and so supervises them.
@click.option("--list-for-pid", type=int, hidden=True)
def command(backend: str, list_for_pid: int | None, **options: Any) -> None:
    """Run a swarm of ROS 2 processes: in a simulation until every robot is home, on hardware until Ctrl-C.

    With no scenario it runs the bundled demo. On a bare map it draws starts and goals.
    """
    if importlib.util.find_spec("rclpy") is None:
        raise InputError("rclpy", "not found; source ROS 2, or install this package with its [ros] extra")
    _check_options(backend)
    own = {key: {name: options.pop(name) for name in names} for key, names in _OWN_OPTIONS.items()}[backend]
    supervisor = list_for_pid or os.getpid()
    if backend != "hardware":
        processes = _simulate(backend, own, supervisor=supervisor, **options)
    elif own["fleet"]:
        processes = hardware_processes(own["fleet"], own["robot"], supervisor)
    else:
        raise InputError("backend", "hardware needs a fleet file: --fleet FILE, or fleet:=FILE")
    if list_for_pid:
        click.echo(json.dumps([asdict(process) for process in processes]))
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, stopping the children
    sys.exit(run_processes(processes))


def _check_options(backend: str) -> None:
    """An option that would be ignored is refused."""
    if backend not in _OWN_OPTIONS:
        raise InputError("backend", f"{backend!r} is not one of {', '.join(_OWN_OPTIONS)}")
    context = click.get_current_context()
    owners = {name: owner for owner, names in _OWN_OPTIONS.items() for name in names}
    for option in context.command.params:
        name, flag = str(option.name), option.opts[0]
        if (
            name in ("backend", "list_for_pid")
            or context.get_parameter_source(name) == ParameterSource.DEFAULT
        ):
            continue
        if owners.get(name, backend) != backend:
            raise InputError(flag, f"only the {owners[name]} backend takes it")
        if backend == "hardware" and name not in owners:
            raise InputError(flag, "the hardware backend takes everything from its fleet file")


def _simulate(
    backend: str, own: dict[str, Any], scenario: Path, settings: Settings, **options: Any
) -> list[Process]:
    check_outputs([scenario], options["paths_file"])
    run = prepare_simulation(
        scenario, replace(settings, prior_map=False) if options["uav"] else settings, **options
    )
    return grid_processes(run, **own)
