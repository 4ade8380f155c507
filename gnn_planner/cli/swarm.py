"""`swarm`: one ROS 2 process a robot."""

import json
import os
import sys
from dataclasses import asdict
from typing import Annotated, Any

import click
from click.core import ParameterSource

from gnn_planner.bringup.gazebo_backend import gazebo_processes, world_files
from gnn_planner.bringup.grid_backend import grid_processes
from gnn_planner.bringup.hardware_backend import hardware_processes
from gnn_planner.bringup.processes import Process
from gnn_planner.bringup.run_options import GazeboOptions, GridOptions, HardwareOptions
from gnn_planner.bringup.simulated_run import prepare_simulation
from gnn_planner.bringup.supervisor import run_processes
from gnn_planner.cli.operator.operating import require_ros
from gnn_planner.cli.options import add_options, as_launch_arguments, flags_of, parse_options
from gnn_planner.cli.overwriting import check_outputs
from gnn_planner.errors import InputError
from gnn_planner.formats.saving import real_path
from gnn_planner.schema import keys_of, option, schema
from gnn_planner.value_rules import one_of

BACKENDS: dict[str, type] = {"grid": GridOptions, "gazebo": GazeboOptions, "hardware": HardwareOptions}


@schema
class _Choice:
    backend: Annotated[str, one_of(*BACKENDS)] = option("grid", "What the robots run on.", "|".join(BACKENDS))


_OPTIONS = {name: entry for kind in (_Choice, *BACKENDS.values()) for name, entry in keys_of(kind).items()}


@click.command("swarm")
@add_options(*_OPTIONS.values())
# For the launch file, which declares the arguments, and starts and supervises the processes itself.
@click.option("--list-arguments", is_flag=True, hidden=True)
@click.option("--list-for-pid", type=int, hidden=True)
def command(backend: str, list_arguments: bool, list_for_pid: int | None, **values: Any) -> None:
    """Run a swarm of ROS 2 processes: in a simulation until every robot is home, on hardware until Ctrl-C.

    With no scenario it runs the bundled demo. On a bare map it draws starts and goals.
    """
    if list_arguments:
        return click.echo(
            json.dumps([one for entry in _OPTIONS.values() for one in as_launch_arguments(entry)])
        )
    require_ros()
    options = _read_options(_Choice(backend=backend).backend, values)
    processes = _list_processes(options, list_for_pid or os.getpid())
    if list_for_pid:
        return click.echo(json.dumps(list(map(asdict, processes))))
    sys.exit(run_processes(processes))


def _read_options(backend: str, values: dict[str, Any]) -> Any:
    """An option that would be ignored is refused."""
    source = click.get_current_context().get_parameter_source
    given = {name: value for name, value in values.items() if source(name) != ParameterSource.DEFAULT}
    for name in given:
        owners = [owner for owner, kind in BACKENDS.items() if name in keys_of(kind)]
        if backend not in owners:
            cause = f"it needs --backend {' or '.join(owners)}"
            if backend == "hardware":
                cause = "the hardware backend takes everything from its fleet file"
            flags = flags_of(_OPTIONS[name])
            raise InputError(flags[-1] if given[name] is False else flags[0], cause)
    return parse_options(BACKENDS[backend], given)


def _list_processes(options: GridOptions | GazeboOptions | HardwareOptions, supervisor: int) -> list[Process]:
    if isinstance(options, HardwareOptions):
        if not options.fleet:
            raise InputError("backend", "hardware needs a fleet file: --fleet FILE, or fleet:=FILE")
        return hardware_processes(options.fleet, options.robot, supervisor)
    folder = options.world_only if isinstance(options, GazeboOptions) else None
    if folder and options.paths and real_path(folder) == real_path(options.paths):
        raise InputError(folder, "is given for both --world-only and --paths")
    written = world_files(folder) if folder and folder.exists() else []
    check_outputs(
        [options.scenario, options.map_file], options.paths, *written, models=[options.settings.model]
    )
    if isinstance(options, GridOptions):
        return grid_processes(prepare_simulation(options, supervisor))
    return gazebo_processes(prepare_simulation(options, supervisor))
