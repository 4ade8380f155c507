"""Options that several commands share, and those that a schema's fields define."""

import functools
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
        "S",
    )


def options_of(kind: type) -> Decorator:
    """Gives a command an option for each field of a schema, and their checked values as `options`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def with_options(**values: Any) -> None:
            command(options=parse_options(kind, {key: values.pop(key) for key in keys_of(kind)}), **values)

        return add_options(*keys_of(kind).values())(with_options)

    return decorate


def add_options(*entries: Field) -> Decorator:
    """The command gets each value by its field's name, unchecked but for its type."""
    return lambda command: functools.reduce(
        lambda inner, entry: _as_click(entry)(inner), entries[::-1], command
    )


def parse_options(kind: type, values: dict[str, Any]) -> Any:
    """An error names the option as it is typed."""
    try:
        return parse(kind, values)
    except InputError as error:
        entry = keys_of(kind).get(str(error.source).partition("[")[0])
        raise InputError(flags_of(entry)[0] if entry else error.source, error.cause) from None


def flags_of(entry: Field) -> list[str]:
    """A switch that is on by default has a second one, to turn it off. A positional argument has its name."""
    flag = (entry.metadata["flag"] or entry.name).replace("_", "-")
    return [entry.name] if flag == ARGUMENT else [f"--{flag}", *[f"--no-{flag}"] * (entry.default is True)]


def as_launch_arguments(entry: Field) -> list[dict[str, Any]]:
    """One that departs from its `default` becomes the `flag`, and so many `values` after it."""
    *others, flag = flags_of(entry)
    kind, name = _bare_type(entry.type), flag.removeprefix("--").replace("-", "_")
    values = len(kind) if isinstance(kind, tuple) else int(kind is not bool)
    shown = values and entry.default and flag != name
    meaning = _explain(entry) + (f" [default: {entry.default}]" if shown else "")
    own = {"name": name, "flag": ARGUMENT if flag == name else flag, "values": values, "meaning": meaning}
    own["default"] = "" if values else "false"
    if not others:
        return [own]
    return [own | {"name": entry.name, "default": "true"}, own | {"meaning": f"As {entry.name}:=false."}]


def _as_click(entry: Field) -> Decorator:
    kind, writes = _bare_type(entry.type), entry.metadata["writes"]
    if kind is Path:
        kind = click.Path(path_type=Path) if writes is None else OutputPath(*writes)
    given = {"default": entry.default, "metavar": entry.metadata["metavar"]}
    given |= {"is_flag": True} if kind is bool else {"type": kind}
    if entry.metadata["flag"] == ARGUMENT:
        return click.argument(entry.name, **given)
    return click.option("/".join(flags_of(entry)), entry.name, help=_explain(entry), **given)


def _explain(entry: Field) -> str:
    def span(kind: Any) -> str:
        return getattr(kind, "span", "") or "".join(map(span, typing.get_args(kind)))

    return entry.metadata["meaning"] + f" From {span(entry.type)}." * bool(span(entry.type))


def _bare_type(kind: Any) -> Any:
    """Without its limits and its None."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is tuple:
        return tuple(map(_bare_type, parts))
    return _bare_type(parts[0]) if origin else kind


map_file_option = add_options(keys_of(CaseOptions)["map_file"])
