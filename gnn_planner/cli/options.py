"""Options that several commands share, and those that a schema's fields define."""

import functools
import re
import typing
from collections.abc import Callable
from dataclasses import Field
from pathlib import Path
from typing import Annotated, Any

import click

from gnn_planner.bringup.run_options import ARGUMENT, CaseOptions
from gnn_planner.errors import InputError
from gnn_planner.schema import keys_of, option, parse, schema
from gnn_planner.search.experts import DEFAULT_TIME_LIMIT
from gnn_planner.value_rules import whole, within

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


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


@schema
class BatchOptions(CaseOptions):
    jobs: Annotated[int, whole(1, 1024)] = option(1, "Processes to spread the cases over.")
    time_limit: Annotated[float, within(0.001, 86_400)] | None = option(
        None,
        f"CPU seconds a case; lacam uses them all. Unset: {DEFAULT_TIME_LIMIT:g}, and lacam ends early.",
        metavar="S",
    )


def options_of(kind: type) -> Decorator:
    """Gives a command an option for each field of a schema, and their checked values as `options`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def with_options(**values: Any) -> None:
            command(options=parse(kind, {key: values.pop(key) for key in keys_of(kind)}), **values)

        return add_options(*keys_of(kind).values())(with_options)

    return decorate


def add_options(*entries: Field) -> Decorator:
    """The command gets each value by its field's name, unchecked but for its type."""
    return lambda command: functools.reduce(
        lambda inner, entry: _as_click(entry)(inner), entries[::-1], command
    )


def flags_of(entry: Field) -> list[str]:
    """The last is the one that departs from the default."""
    flag = (entry.metadata["flag"] or entry.name).replace("_", "-")
    if flag == ARGUMENT:
        return [ARGUMENT]
    return [f"--{flag}", f"--no-{flag}"] if entry.default is True else [f"--{flag}"]


def as_launch_argument(entry: Field) -> dict[str, Any]:
    """`values` is how many words follow the flag."""
    *others, flag = flags_of(entry)
    kind, meaning = _bare_type(entry.type), entry.metadata["meaning"]
    if others:
        meaning = f"The opposite of {others[0]}. {meaning}"
    elif entry.default and flag != ARGUMENT:
        meaning += f" By default, {entry.default}."
    values = len(kind) if isinstance(kind, tuple) else int(kind is not bool)
    name = entry.name if flag == ARGUMENT else flag[2:].replace("-", "_")
    return {"name": name, "flag": flag, "values": values, "meaning": meaning}


def _as_click(entry: Field) -> Decorator:
    kind, metavar, flags = _bare_type(entry.type), entry.metadata["metavar"], "/".join(flags_of(entry))
    given = {"default": entry.default, "metavar": metavar}
    if kind is Path:
        kind = click.Path(file_okay=metavar != "DIR", dir_okay=metavar != "FILE", path_type=Path)
        if metavar.startswith("OUT"):
            kind = OutputPath(*re.findall(r"\.\w+", metavar))
    if flags == ARGUMENT:
        return click.argument(entry.name, type=kind, **given)
    given |= {"is_flag": True} if kind is bool else {"type": kind}
    return click.option(flags, entry.name, help=entry.metadata["meaning"], **given)


def _bare_type(kind: Any) -> Any:
    """Without its limits and its None."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is tuple:
        return tuple(map(_bare_type, parts))
    return _bare_type(parts[0]) if origin else kind


map_file_option = add_options(keys_of(CaseOptions)["map_file"])
