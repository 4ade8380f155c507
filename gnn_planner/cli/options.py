"""Options that several commands share."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from gnn_planner.decision.settings import SHIELDS, Settings
from gnn_planner.errors import InputError
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.world.grid import Paths

MAX_STEPS = 1_000_000

robots_option = click.option(
    "--robots", type=click.IntRange(min=1), metavar="N", help="Take a scenario's first N robots, not all."
)
paths_option = click.option(
    "--paths",
    "paths_file",
    type=click.Path(dir_okay=False, path_type=Path),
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


@contextmanager
def record_runs(paths_file: Path | None) -> Iterator[Callable[[str, Paths], object]]:
    """Yields `record(scenario_name, paths)`. An earlier file is kept until there is a run to replace it."""
    if paths_file is None:
        yield lambda name, paths: None
        return
    if paths_file.suffix.lower() in (".scen", ".map", ".yaml", ".yml"):
        raise InputError(paths_file, "this is named like an input; give --paths a .jsonl file")
    try:
        file = paths_file.open("a", encoding="utf-8")
    except OSError as error:
        raise InputError(paths_file, f"cannot be written: {error.strerror}") from error
    holds_earlier_runs = paths_file.stat().st_size > 0

    def record(name: str, paths: Paths) -> None:
        nonlocal holds_earlier_runs
        if holds_earlier_runs:
            file.truncate(0)
            holds_earlier_runs = False
        file.write(format_run_record(name, paths))

    with file:
        yield record
