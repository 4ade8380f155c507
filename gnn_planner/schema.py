"""The one way to define and check settings, from a file, a command, a node's parameters or a call.

A `@schema` is a frozen pydantic dataclass. A field's type holds its limits, and `__post_init__` the rules
between fields. This file only adds how loosely people may type, and our wording of the errors.
"""

import functools
import json
import os
import re
import reprlib
from collections.abc import Callable, Collection, Container
from dataclasses import Field, field, fields
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import AfterValidator, BeforeValidator, ValidationError, WrapValidator
from pydantic_core import ArgsKwargs
from typing_extensions import dataclass_transform

from gnn_planner.errors import InputError, suggest

Value = TypeVar("Value")
_TOPIC = re.compile(r"(?=.{1,200}$)/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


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
        except ValidationError as error:
            raise _Fault.first_of(error).as_input_error() from None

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
    except ValidationError as error:
        raise _Fault.first_of(error, key).as_input_error(file) from None


def dump(settings: Any) -> dict[str, Any]:
    """The plain values that `parse` takes."""
    return json.loads(json.dumps(settings, default=_plain))


def expect(wanted: str, test: Callable[[Any], object] = lambda _: True) -> WrapValidator:
    """Says what is `wanted` of a value that has the wrong type or fails the test."""

    def check(given: Any, convert: Callable[[Any], Any]) -> Any:
        try:
            value = convert(str(given) if isinstance(given, bool) else given)  # `true` is no number
        except ValidationError:
            raise _Fault.unwanted(given, wanted) from None
        if not test(value):
            raise _Fault.unwanted(given, wanted)
        return value

    return WrapValidator(check)


def require(test: Callable[[Any], object], complaint: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if not test(value):
            raise _Fault(f": {reprlib.repr(value)} {complaint}")
        return value

    return AfterValidator(check)


def whole(low: int, high: int) -> WrapValidator:
    return expect(f"a whole number from {low:,} to {high:,}", lambda number: low <= number <= high)


def within(low: float, high: float, unit: str = "") -> pydantic.GetPydanticSchema:
    span = f"{low:,} to {high:,} {unit}".strip()
    rules = (
        expect(f"a number from {span}"),
        require(lambda number: low <= number <= high, f"is outside the range from {span}"),
    )
    return validated_as(Annotated[float, rules[0], rules[1]])


def validated_as(kind: Any) -> pydantic.GetPydanticSchema:
    return pydantic.GetPydanticSchema(lambda _, handler: handler.generate_schema(kind))


def one_of(*names: str) -> BeforeValidator:
    """In any letter case."""

    def choose(given: Any) -> str:
        for name in names:
            if name.lower() == str(given).lower():
                return name
        raise _Fault.unwanted(given, f"one of {', '.join(names)}")

    return BeforeValidator(choose)


def listed(wanted: str, lengths: Container[int]) -> BeforeValidator:
    """A lone value counts as a list of one."""

    def check(given: Any) -> list[Any]:
        items = (
            list(given) if isinstance(given, Collection) and not isinstance(given, str | dict) else [given]
        )
        if len(items) not in lengths:
            raise _Fault.unwanted(given, wanted)
        return items

    return BeforeValidator(check)


def keyed(known: Collection[str]) -> BeforeValidator:
    return BeforeValidator(functools.partial(_check_keys, known))


def is_topic(text: str) -> bool:
    return _TOPIC.fullmatch(text) is not None


def _as_name(given: Any) -> str:
    if not (type(given) is int or isinstance(given, str | os.PathLike)) or not str(given).isprintable():
        raise _Fault.unwanted(given, "one name")
    return str(given)


Switch = Annotated[bool, expect("true or false")]
Real = Annotated[float, expect("a number")]
Number = Annotated[Real, require(lambda number: abs(number) <= 1e12, "is not a finite number, within 1e12")]
Positive = Annotated[Number, require(lambda number: number > 0, "is not a positive number")]
NotNegative = Annotated[Number, require(lambda number: number >= 0, "is negative")]
Count = Annotated[int, expect("a whole number above 0", lambda number: number > 0)]
Share = Annotated[float, within(0, 1)]
Pair = Annotated[tuple[Number, Number], listed("a list of 2 numbers", [2])]
Name = Annotated[str, BeforeValidator(_as_name)]
Topic = Annotated[Name, require(is_topic, "is not a ROS topic name")]
OptionalTopic = Annotated[Name, require(lambda text: not text or is_topic(text), "is not a ROS topic name")]

_adapter: Callable[[Any], pydantic.TypeAdapter] = functools.cache(pydantic.TypeAdapter)


class _Fault(ValueError):
    """A sentence round a key, which grows as the fault passes out through the sections."""

    def __init__(self, after: str, key: str = "", before: str = "") -> None:
        self.after, self.key, self.before = after, key, before

    @classmethod
    def unwanted(cls, given: Any, wanted: str) -> "_Fault":
        return cls(f" is {'empty' if given is None else reprlib.repr(given)}, but must be {wanted}")

    @classmethod
    def first_of(cls, error: ValidationError, section: str = "") -> "_Fault":
        first = error.errors()[0]
        fault = first.get("ctx", {}).get("error")
        if isinstance(fault, InputError):
            fault = cls(f": {fault.cause}", str(fault.source))
        elif not isinstance(fault, cls):
            fault = cls(" is missing" if first["type"] == "missing" else f": {first['msg'].lower()}")
        parts = (
            f"[{part}]" if isinstance(part, int) else part for part in (section, *first["loc"], fault.key)
        )
        return cls(fault.after, ".".join(filter(None, parts)).replace(".[", "["), fault.before)

    def as_input_error(self, file: object = None) -> InputError:
        if file is not None:
            return InputError(file, f"{self.before}{self.key}{self.after}")
        return InputError(self.key, self.after[2:] if self.after[0] == ":" else f"it{self.after}")


def _check_keys(known: Collection[str], content: Any) -> dict[str, Any]:
    """A key with no value is an empty section."""
    if not isinstance(content, dict | None):
        raise _Fault(" must hold keys and values")
    for key in content or {}:
        if key not in known:
            raise _Fault(f"; {suggest(key, known, 'keys')}", key[:40], "unknown key ")
    return content or {}


def _sort_keys(kind: type, content: Any) -> Any:
    """Hands each inline part its keys."""
    if isinstance(content, kind | ArgsKwargs):  # it is being constructed, or has been
        return content
    content = dict(_check_keys(keys_of(kind), content))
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
