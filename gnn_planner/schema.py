"""The one way to define and check settings, from a file, a command, a node's parameters or a call.

A `@schema` is a frozen dataclass that cattrs fills. A field's type holds its limits (see `value_rules`), and
`__post_init__` the rules between fields.
"""

import functools
import json
import os
from dataclasses import Field, dataclass, field, fields
from typing import Any, TypeVar

import cattrs
from cattrs.gen import make_dict_structure_fn
from typing_extensions import dataclass_transform

from gnn_planner.errors import InputError
from gnn_planner.value_rules import Fault, check_keys, converter

Value = TypeVar("Value")


@dataclass_transform(kw_only_default=True, frozen_default=True)
def schema(kind: type[Value]) -> type[Value]:
    """Constructing it with a bad value raises `InputError`."""
    made: Any = dataclass(frozen=True, kw_only=True)(kind)
    assign = made.__init__
    types: dict[str, Any] = {entry.name: entry.type for entry in fields(made)}
    fill = functools.cache(lambda: make_dict_structure_fn(kind, converter))

    @functools.wraps(assign)
    def initialise(self: Any, *values: Any, **named: Any) -> None:
        named |= dict(zip(list(types)[: len(values)], values, strict=True))
        assign(self, **{name: parse(types.get(name, Any), named[name], key=name) for name in named})

    def convert(content: Any, _: type) -> Any:
        return content if isinstance(content, kind) else fill()(_sort_keys(kind, content), kind)

    made.__init__ = initialise
    converter.register_structure_hook_func(lambda other: other is kind, convert)
    return made


def inline(part: type) -> Any:
    """A field that holds a schema whose keys stand beside its owner's, and not in a section."""
    return field(default_factory=part, metadata={"inline": True})


def option(
    default: Any, meaning: str, metavar: str | None = None, *, flag: str = "", writes: Any = None
) -> Any:
    """A field that is also a command's option, named `flag` or else as the field.

    For a file that the command `writes`, give those suffixes of inputs that it may have.
    """
    return field(
        default=default, metadata={"meaning": meaning, "metavar": metavar, "flag": flag, "writes": writes}
    )


def keys_of(kind: Any) -> dict[str, Field]:
    keys: dict[str, Field] = {}
    for entry in fields(kind):
        keys |= keys_of(entry.type) if "inline" in entry.metadata else {entry.name: entry}
    return keys


def parse(kind: type[Value], content: Any, file: object = None, key: str = "") -> Value:
    """From plain values by key. `key` is where they stand in the `file`, for messages."""
    try:
        return converter.structure(content, kind)
    except (ValueError, cattrs.BaseValidationError) as error:
        fault, key = _first_fault(error, key)
    if file is not None:
        raise InputError(file, f"{fault.before}{key}{fault.after}")
    raise InputError(key, fault.after[2:] if fault.after[0] == ":" else f"it{fault.after}")


def dump(settings: Any) -> dict[str, Any]:
    """The plain values that `parse` takes."""
    return json.loads(json.dumps(settings, default=_plain))


def _sort_keys(kind: type, content: Any) -> dict[str, Any]:
    """Hands each inline part its keys."""
    content = dict(check_keys(content, keys_of(kind)))
    for entry in fields(kind):
        if "inline" in entry.metadata:
            content[entry.name] = {key: content.pop(key) for key in keys_of(entry.type) if key in content}
    return content


def _first_fault(error: Exception, key: str) -> tuple[Fault, str]:
    """cattrs nests a group of errors for each section and list, and notes the field or the item on each."""
    while isinstance(error, cattrs.BaseValidationError):
        owner, error = error.cl, error.exceptions[0]
        for note in getattr(error, "__notes__", ()):
            if isinstance(note, cattrs.IterableValidationNote):
                key += f"[{note.index}]" if isinstance(note.index, int) else f".{note.index}"
            elif isinstance(note, cattrs.AttributeValidationNote) and note.name in keys_of(owner):
                key += f".{note.name}"
    if isinstance(error, InputError):
        error = Fault(f": {error.cause}", str(error.source))
    elif not isinstance(error, Fault):
        error = Fault(" is missing" if isinstance(error, KeyError) else f": {error}")
    return error, f"{key}.{error.key}".strip(".")


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return str(value)
    content: dict[str, Any] = {}
    for entry in fields(value):
        given = getattr(value, entry.name)
        content |= _plain(given) if "inline" in entry.metadata else {entry.name: given}
    return content
