"""`swarm`: one ROS 2 process a robot."""

import json
import os
import sys
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from gnn_planner.bringup.gazebo_backend import GazeboOptions, prepare_gazebo, world_files
from gnn_planner.bringup.grid_backend import grid_processes
from gnn_planner.bringup.hardware_backend import hardware_processes, member_processes
from gnn_planner.bringup.processes import Process
from gnn_planner.bringup.simulated_run import prepare_simulation
from gnn_planner.bringup.supervisor import run_processes
from gnn_planner.cli.operator.operating import require_ros
from gnn_planner.cli.options import (
    gridding_options,
    lifelong_option,
    map_file_option,
    run_options,
    uav_option,
)
from gnn_planner.cli.overwriting import check_outputs
from gnn_planner.errors import InputError, check_choice
from gnn_planner.formats.saving import real_path
from gnn_planner.planner.settings import Settings
from gnn_planner.resources import share_path

DEMO = share_path("config", "demo", "demo.scen")

# The options that not every backend takes. The hardware backend has the rest from its fleet file.
_OWN_OPTIONS = {
    "grid": ("step_time", "stay", "lifelong"),
    "gazebo": ("stay", "gui", "speed", "pose_noise", "off_centre", "box_at", "box_for", "world_only"),
    "hardware": ("fleet", "robot"),
}


@click.command("swarm")
@click.argument("scenario", metavar="[SCEN|MAP]", type=click.Path(path_type=Path), default=DEMO)
@click.option("--backend", default="grid", metavar="|".join(_OWN_OPTIONS), help="What the robots run on.")
@map_file_option
@uav_option
@run_options
@gridding_options
@click.option("--step-time", type=float, metavar="SECONDS", help="Grid: the least that a step lasts.")
@click.option("--stay", is_flag=True, help="Wait for new goals once all are home, until Ctrl-C.")
@lifelong_option
@click.option("--gui", is_flag=True, help="Gazebo: open its window.")
@click.option("--speed", default=1.0, metavar="X", help="Gazebo: the most simulated seconds a second.")
@click.option("--pose-noise", default=0.0, metavar="M", help="Gazebo: the standard deviation of pose error.")
@click.option("--off-centre", is_flag=True, help="Gazebo: start robots off centre, facing anywhere.")
@click.option("--box-at", type=float, metavar="SECONDS", help="Gazebo: drop a box in a robot's way then.")
@click.option("--box-for", type=float, metavar="SECONDS", help="Gazebo: take the box away after this long.")
@click.option(
    "--world-only",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Gazebo: start no robot's node, and write a fleet file there for the hardware backend.",
)
@click.option("--fleet", type=click.Path(path_type=Path), metavar="FILE", help="Hardware: the fleet file.")
@click.option("--robot", metavar="NAME", help="Hardware: start only this robot, or `uav`. By default, all.")
# For the launch file, which starts the processes itself and so supervises them.
@click.option("--list-for-pid", type=int, hidden=True)
def command(backend: str, list_for_pid: int | None, **options: Any) -> None:
    """Run a swarm of ROS 2 processes: in a simulation until every robot is home, on hardware until Ctrl-C.

    With no scenario it runs the bundled demo. On a bare map it draws starts and goals.
    """
    require_ros()
    _check_options(backend)
    own = {name: options[name] for name in _OWN_OPTIONS[backend]}
    options = {name: options[name] for name in options.keys() - chain(*_OWN_OPTIONS.values())}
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
    sys.exit(run_processes(processes))


def _check_options(backend: str) -> None:
    """An option that would be ignored is refused."""
    check_choice("backend", backend, _OWN_OPTIONS)
    context = click.get_current_context()
    for option in context.command.params:
        name, flag = str(option.name), option.opts[0]
        given = context.get_parameter_source(name) != ParameterSource.DEFAULT
        if not given or name in ("backend", "list_for_pid", *_OWN_OPTIONS[backend]):
            continue
        if backend == "hardware":
            raise InputError(flag, "the hardware backend takes everything from its fleet file")
        if owners := [owner for owner, names in _OWN_OPTIONS.items() if name in names]:
            raise InputError(flag, f"it needs --backend {' or '.join(owners)}")


def _simulate(
    backend: str, own: dict[str, Any], scenario: Path, settings: Settings, **options: Any
) -> list[Process]:
    folder = own.pop("world_only", None)
    written = world_files(folder) if folder and folder.exists() else []
    if folder and options["paths_file"] and real_path(folder) == real_path(options["paths_file"]):
        raise InputError(folder, "is given for both --world-only and --paths")
    check_outputs([scenario, options["map_file"]], options["paths_file"], *written, models=[settings.model])
    settings = replace(settings, prior_map=False) if options["uav"] else settings
    run = prepare_simulation(scenario, settings, **options)
    if backend == "grid":
        return grid_processes(run, **own)
    fleet, fleet_file, world = prepare_gazebo(run, GazeboOptions(**own, wait_for_nodes=not folder), folder)
    if folder:
        click.echo(f"Start the robots with: --backend hardware --fleet {fleet_file} [--robot NAME]", err=True)
        return world
    return world + member_processes(fleet_file, fleet, None, run.supervisor)
