"""Options that several commands share."""

import functools
import math
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from gnn_planner.decision.settings import SHIELDS, Settings
from gnn_planner.errors import InputError
from gnn_planner.search.experts import DEFAULT_TIME_LIMIT

MAX_STEPS = 1_000_000


def refuse_nan(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise click.BadParameter("nan is not a number")
    return value


def _refuse_yaml(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """`--paths *.yaml`, with the name forgotten, would overwrite the first scenario."""
    if path and path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(path, "is named like an input; choose another suffix")
    return path


scenarios_argument = click.argument(
    "files", metavar="SCEN...", nargs=-1, required=True, type=click.Path(path_type=Path)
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
    "--paths",
    "paths_file",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_refuse_yaml,
    help="Write the paths here, one JSON line a scenario.",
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

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_RUN_OPTIONS), with_settings)
