"""The one way to define and check settings, from a file, a command, a node's parameters or a call.

A `@schema` is a frozen pydantic dataclass. A field's type holds its limits, and `__post_init__` the rules
between fields. `value_rules` has the types.
"""

import functools
import json
import os
from collections.abc import Callable
from dataclasses import Field, field, fields
from typing import Any, TypeVar

import pydantic
from pydantic_core import ArgsKwargs
from typing_extensions import dataclass_transform

from gnn_planner.value_rules import Fault, check_keys

Value = TypeVar("Value")
_adapter: Callable[[Any], pydantic.TypeAdapter] = functools.cache(pydantic.TypeAdapter)


@dataclass_transform(kw_only_default=True, frozen_default=True)
def schema(kind: type[Value]) -> type[Value]:
    """Constructing it with a bad value raises `InputError`."""
    kind._sort_keys = pydantic.model_validator(mode="before")(classmethod(_sort_keys))  # type: ignore
    pydantic.dataclasses.dataclass(kind, frozen=True, kw_only=True, config={"extra": "forbid"})
    validate = kind.__init__

    @functools.wraps(validate)
    def initialise(self: Any, *values: Any, **named: Any) -> None:
        in_order = zip(self.__dataclass_fields__, values, strict=False)
        try:
            validate(self, **dict(in_order), **named)
        except pydantic.ValidationError as error:
            raise Fault.first_of(error).as_input_error() from None

    kind.__init__ = initialise  # type: ignore[method-assign]
    return kind


def inline(part: type) -> Any:
    """A field that holds a schema whose keys stand beside its owner's, and not in a section."""
    return field(default_factory=part, metadata={"inline": part})


def option(default: Any, meaning: str, *, flag: str = "", metavar: str | None = None) -> Any:
    """A field that is also a command's option and a launch argument, named `flag` or else as the field."""
    return field(default=default, metadata={"meaning": meaning, "flag": flag, "metavar": metavar})


def keys_of(kind: Any) -> dict[str, Field]:
    keys: dict[str, Field] = {}
    for entry in fields(kind):
        keys |= keys_of(entry.type) if "inline" in entry.metadata else {entry.name: entry}
    return keys


def parse(kind: type[Value], content: Any, file: object = None, key: str = "") -> Value:
    """From plain values by key. `key` is where they stand in the `file`, for messages."""
    try:
        return _adapter(kind).validate_python(content)
    except pydantic.ValidationError as error:
        raise Fault.first_of(error, key).as_input_error(file) from None


def dump(settings: Any) -> dict[str, Any]:
    """The plain values that `parse` takes."""
    return json.loads(json.dumps(settings, default=_plain))


def _sort_keys(kind: type, content: Any) -> Any:
    """Hands each inline part its keys."""
    if isinstance(content, kind | ArgsKwargs):  # it is being constructed, or has been
        return content
    content = dict(check_keys(keys_of(kind), content))
    for entry in fields(kind):
        if part := entry.metadata.get("inline"):
            own = {key: content.pop(key) for key in keys_of(part) if key in content}
            content[entry.name] = parse(part, own)
    return content


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return str(value)
    content: dict[str, Any] = {}
    for entry in fields(value):
        given = getattr(value, entry.name)
        content |= _plain(given) if "inline" in entry.metadata else {entry.name: given}
    return content
