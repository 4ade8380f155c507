"""Options that several commands share."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from gnn_planner.errors import InputError
from gnn_planner.planner.settings import SHIELDS, Settings
from gnn_planner.search.experts import DEFAULT_TIME_LIMIT
from gnn_planner.simulation.lifelong import DEFAULT_STEPS
from gnn_planner.world.clearance import DEFAULT_CELL_SIZE, DEFAULT_RADIUS
from gnn_planner.world.gridding import Gridding

MAX_STEPS = 1_000_000


def refuse_nan(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise click.BadParameter("nan is not a number")
    return value


class OutputPath(click.Path):
    """A file to write. Of the suffixes that inputs have, it may have only the `allowed` ones.

    Otherwise `--paths *.scen`, with the name forgotten, would overwrite the first scenario.
    """

    def __init__(self, *allowed: str) -> None:
        super().__init__(dir_okay=False, path_type=Path)
        self._refused = {".scen", ".map", ".yaml", ".yml"} - set(allowed)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if Path(value).suffix.lower() in self._refused:
            raise InputError(value, "is named like an input; choose another suffix")
        return super().convert(value, param, ctx)


scenarios_argument = click.argument(
    "files", metavar="SCEN...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
map_file_option = click.option(
    "--map-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .map of a MovingAI scenario. By default, the one that it names.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 1024), default=1, help="Processes to spread the cases over."
)
time_limit_option = click.option(
    "--time-limit",
    type=click.FloatRange(0.001, 86_400),
    metavar="S",
    callback=refuse_nan,
    help=f"CPU seconds a case; lacam uses them all. Unset: {DEFAULT_TIME_LIMIT:g}, and lacam ends early.",
)
robots_option = click.option(
    "--robots", type=click.IntRange(min=1), metavar="N", help="Take a scenario's first N robots, not all."
)
paths_option = click.option(
    "--paths", "paths_file", type=OutputPath(), help="Write the paths here, one JSON line a scenario."
)
lifelong_option = click.option(
    "--lifelong",
    is_flag=True,
    help=f"Hand out goal after goal for --max-steps, {DEFAULT_STEPS} by default, and report throughput.",
)
uav_option = click.option("--uav", is_flag=True, help="Robots start with no map, and a UAV maps for them.")
_GRIDDING_OPTIONS = (
    click.option("--cell-size", default=DEFAULT_CELL_SIZE, metavar="M", help="A cell's side in metres."),
    click.option("--robot-radius", default=DEFAULT_RADIUS, metavar="M", help="A robot's radius in metres."),
    click.option(
        "--grid-offset",
        type=(float, float),
        metavar="X Y",
        help="Metres from a Nav2 map's origin to the grid's. By default none, unless another connects more.",
    ),
)
_RUN_OPTIONS = (
    robots_option,
    click.option("--model", default="default", metavar="NAME|DIR", help="A shipped model or a model folder."),
    click.option("--seed", default=0, help="Breaks ties, and draws starts and goals on a bare map."),
    click.option(
        "--max-steps",
        type=click.IntRange(1, MAX_STEPS),
        help="Give up after this many steps. By default it grows with the map and the fleet.",
    ),
    click.option("--r-comm", type=float, help="Radio range in cells. By default, the model's."),
    click.option("--map/--no-map", "prior_map", default=True, help="Whether robots know the map in advance."),
    click.option("--escape/--no-escape", default=True, help="Whether stuck robots plan a way out together."),
    click.option("--shield", type=click.Choice(SHIELDS), default="pibt", help="How rankings become moves."),
    click.option("--delayed-hops", is_flag=True, help="Exchange features once a step, not once a hop."),
    paths_option,
)


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `settings`, `robots`, `max_steps` and `paths_file`."""

    @functools.wraps(command)
    def with_settings(**options: Any) -> None:
        settings = Settings(**{field.name: options.pop(field.name) for field in fields(Settings)})
        command(settings=settings, **options)

    return _add_options(with_settings, _RUN_OPTIONS)


def gridding_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `gridding`."""

    @functools.wraps(command)
    def with_gridding(
        cell_size: float, robot_radius: float, grid_offset: tuple[float, float] | None, **options: Any
    ) -> None:
        command(gridding=Gridding(cell_size, robot_radius, grid_offset), **options)

    return _add_options(with_gridding, _GRIDDING_OPTIONS)


def _add_options(command: Callable[..., None], options: Sequence[Callable[..., Any]]) -> Callable[..., None]:
    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(options), command)
