"""How cattrs converts the fields of a schema: how loosely people may type, the limits, and the wording.

A rule in an `Annotated` type is given the value, and a function that converts it to the type within.
"""

import os
import re
import reprlib
from collections.abc import Callable, Collection, Container
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import cattrs

from gnn_planner.errors import suggest

Rule = Callable[[Any, Callable[[Any], Any]], Any]
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")  # characters, apart from a tab
_TOPIC = re.compile(r"(?=.{1,200}$)/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class Fault(ValueError):
    """The words that go after and before the key of a bad value."""

    def __init__(self, after: str, key: str = "", before: str = "") -> None:
        self.after, self.key, self.before = after, key, before


def expect(wanted: str, test: Callable[[Any], object] = lambda _: True, span: str = "") -> Rule:
    """Says what is `wanted` of a value that has the wrong type or fails the test. `span` is for --help."""

    def rule(given: Any, convert: Callable[[Any], Any]) -> Any:
        with suppress(ValueError, TypeError, LookupError, cattrs.BaseValidationError):
            if test(value := convert(given)):
                return value
        raise Fault(f" is {'empty' if given is None else reprlib.repr(given)}, but must be {wanted}")

    rule.span = span  # type: ignore[attr-defined]
    return rule


def require(test: Callable[[Any], object], complaint: str) -> Rule:
    def rule(given: Any, convert: Callable[[Any], Any]) -> Any:
        if not test(value := convert(given)):
            raise Fault(f": {reprlib.repr(value)} {complaint}")
        return value

    return rule


def whole(low: int, high: int) -> Rule:
    span = f"{low:,} to {high:,}"
    return expect(f"a whole number from {span}", lambda number: low <= number <= high, span)


def within(low: float, high: float, unit: str = "") -> Rule:
    span = f"{low:,} to {high:,} {unit}".strip()
    is_number = expect(f"a number from {span}", span=span)
    in_range = require(lambda number: low <= number <= high, f"is outside the range from {span}")
    return wraps(is_number)(lambda given, convert: in_range(is_number(given, convert), float))


def one_of(*names: str) -> Rule:
    """In any letter case."""
    by_lower, rule = {name.lower(): name for name in names}, expect(f"one of {', '.join(names)}")
    return lambda given, _: rule(given, lambda word: by_lower[str(word).lower()])


def listed(wanted: str, lengths: Container[int]) -> Rule:
    """A lone value counts as a list of one."""

    def as_list(given: Any) -> list[Any]:
        return [given] if isinstance(given, str | dict) or not hasattr(given, "__iter__") else list(given)

    rule = expect(wanted, lambda items: len(items) in lengths)
    return lambda given, convert: convert(rule(given, as_list))


def check_keys(content: Any, known: Collection[str]) -> dict[str, Any]:
    """A key with no value is an empty section."""
    if not isinstance(content, dict | None):
        raise Fault(" must hold keys and values")
    for key in content or {}:
        if key not in known:
            raise Fault(f"; {suggest(key, known, 'keys')}", key[:40], "unknown key ")
    return content or {}


def keyed(known: Collection[str]) -> Rule:
    return lambda given, convert: convert(check_keys(given, known))


def is_topic(text: str) -> bool:
    return _TOPIC.fullmatch(text) is not None


def _as_whole(given: Any) -> int:
    if not (number := float(str(given))).is_integer():  # it may be written 2e6
        raise ValueError
    return int(number)


def _as_text(given: Any) -> str:
    if not isinstance(given, os.PathLike) and (type(given) is bool or not isinstance(given, str | int)):
        raise ValueError
    return str(given)


def _apply_rules(given: Any, kind: Any) -> Any:
    *within, rule = get_args(kind)
    inner: Any = Annotated[tuple(within)] if len(within) > 1 else within[0]
    return rule(given, lambda value: converter.structure(value, inner))


def _register(kind: type, rule: Rule, read: Callable[[Any], Any]) -> None:
    converter.register_structure_hook(kind, lambda given, _: rule(given, read))


converter = cattrs.Converter()
converter.register_structure_hook_func(lambda kind: get_origin(kind) is Annotated, _apply_rules)
# By way of text, so that a number may be in quotes and `true` is none.
_register(float, expect("a number"), lambda given: float(str(given)))
_register(int, expect("a whole number"), _as_whole)
_register(bool, expect("true or false"), lambda given: _SWITCHES[str(given).lower()])
_register(str, expect("one name", lambda text: not _CONTROL.search(text)), _as_text)
converter.register_structure_hook(Path, lambda given, _: Path(converter.structure(given, str)))

Number = Annotated[float, require(lambda number: abs(number) <= 1e12, "is not finite, or is too large")]
Positive = Annotated[Number, require(lambda number: number > 0, "is not a positive number")]
NotNegative = Annotated[Number, require(lambda number: number >= 0, "is negative")]
Count = Annotated[int, expect("a whole number above 0", lambda number: number > 0)]
Share = Annotated[float, within(0, 1)]
Pair = Annotated[tuple[Number, Number], listed("a list of 2 numbers", [2])]
OptionalPath = Annotated[Path | None, lambda given, convert: convert(None if given == "" else given)]
Topic = Annotated[str, require(is_topic, "is not a ROS topic name")]
OptionalTopic = Annotated[str, require(lambda text: not text or is_topic(text), "is not a ROS topic name")]
