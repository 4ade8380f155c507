"""Types for a schema's fields. To pydantic's they add how loosely people may type, and our wording."""

import functools
import os
import re
import reprlib
from collections.abc import Callable, Collection, Container
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, GetPydanticSchema, ValidationError, WrapValidator

from gnn_planner.errors import InputError, suggest

_TOPIC = re.compile(r"(?=.{1,200}$)/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class Fault(ValueError):
    """A sentence round a key, which grows as the fault passes out through the sections."""

    def __init__(self, after: str, key: str = "", before: str = "") -> None:
        self.after, self.key, self.before = after, key, before

    @classmethod
    def unwanted(cls, given: Any, wanted: str) -> "Fault":
        return cls(f" is {'empty' if given is None else reprlib.repr(given)}, but must be {wanted}")

    @classmethod
    def first_of(cls, error: ValidationError, section: str = "") -> "Fault":
        first = error.errors()[0]
        fault = first.get("ctx", {}).get("error")
        if isinstance(fault, InputError):
            fault = cls(f": {fault.cause}", str(fault.source))
        elif not isinstance(fault, cls):
            fault = cls(" is missing" if first["type"] == "missing" else f": {first['msg'].lower()}")
        keys = (f"[{key}]" if isinstance(key, int) else key for key in (section, *first["loc"], fault.key))
        return cls(fault.after, ".".join(filter(None, keys)).replace(".[", "["), fault.before)

    def as_input_error(self, file: object = None) -> InputError:
        if file is not None:
            return InputError(file, f"{self.before}{self.key}{self.after}")
        return InputError(self.key, self.after[2:] if self.after[0] == ":" else f"it{self.after}")


def check_keys(known: Collection[str], content: Any) -> dict[str, Any]:
    """A key with no value is an empty section."""
    if not isinstance(content, dict | None):
        raise Fault(" must hold keys and values")
    for key in content or {}:
        if key not in known:
            raise Fault(f"; {suggest(key, known, 'keys')}", key[:40], "unknown key ")
    return content or {}


def expect(wanted: str, test: Callable[[Any], object] = lambda _: True) -> WrapValidator:
    """Says what is `wanted` of a value that has the wrong type or fails the test."""

    def check(given: Any, convert: Callable[[Any], Any]) -> Any:
        try:
            value = convert(str(given) if isinstance(given, bool) else given)  # `true` is no number
        except ValidationError:
            raise Fault.unwanted(given, wanted) from None
        if not test(value):
            raise Fault.unwanted(given, wanted)
        return value

    return WrapValidator(check)


def require(test: Callable[[Any], object], complaint: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if not test(value):
            raise Fault(f": {reprlib.repr(value)} {complaint}")
        return value

    return AfterValidator(check)


def whole(low: int, high: int) -> GetPydanticSchema:
    """It may be written 2e6, in quotes too."""
    rule = expect(f"a whole number from {low:,} to {high:,}", lambda n: low <= n <= high and n.is_integer())
    return validated_as(Annotated[float, rule, AfterValidator(int)])


def within(low: float, high: float, unit: str = "") -> GetPydanticSchema:
    span = f"{low:,} to {high:,} {unit}".strip()
    in_range = require(lambda number: low <= number <= high, f"is outside the range from {span}")
    return validated_as(Annotated[float, expect(f"a number from {span}"), in_range])


def validated_as(kind: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(kind))


def one_of(*names: str) -> BeforeValidator:
    """In any letter case."""

    def choose(given: Any) -> str:
        for name in names:
            if name.lower() == str(given).lower():
                return name
        raise Fault.unwanted(given, f"one of {', '.join(names)}")

    return BeforeValidator(choose)


def listed(wanted: str, lengths: Container[int]) -> BeforeValidator:
    """A lone value counts as a list of one."""

    def check(given: Any) -> list[Any]:
        items = [given] if isinstance(given, str | dict) or not hasattr(given, "__iter__") else list(given)
        if len(items) not in lengths:
            raise Fault.unwanted(given, wanted)
        return items

    return BeforeValidator(check)


def keyed(known: Collection[str]) -> BeforeValidator:
    return BeforeValidator(functools.partial(check_keys, known))


def is_topic(text: str) -> bool:
    return _TOPIC.fullmatch(text) is not None


def _as_name(given: Any) -> str:
    if not (type(given) is int or isinstance(given, str | os.PathLike)) or not str(given).isprintable():
        raise Fault.unwanted(given, "one name")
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
