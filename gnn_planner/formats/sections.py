"""Turns a file's keys and values into a dataclass, checked against its fields' types and limits."""

import difflib
import math
import reprlib
import types
import typing
from collections.abc import Collection
from dataclasses import MISSING, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from gnn_planner.errors import InputError
from gnn_planner.world.frame import Pose

Section = TypeVar("Section")
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def within(default: Any, low: float, high: float) -> Any:
    """A field with limits. On a pair they make it a range, for which one number may stand."""
    return field(default=default, metadata={"limits": (low, high)})


def parse_section(section: type[Section], content: Any, source: object, prefix: str = "") -> Section:
    """`prefix` leads each key in messages, as in `network.`. A key with no value is an empty section."""
    known = {entry.name: entry for entry in fields(section)}  # type: ignore[arg-type]
    given = check_keys(content, known, source, prefix)
    values = {}
    for name, entry in known.items():
        if name in given:
            values[name] = parse_value(
                entry.type, given[name], source, prefix + name, entry.metadata.get("limits")
            )
        elif entry.default is MISSING and entry.default_factory is MISSING:
            raise InputError(source, f"{prefix}{name} is missing")
    try:
        return section(**values)
    except InputError as error:
        raise InputError(source, f"{prefix}{error}") from error


def check_keys(content: Any, known: Collection[str], source: object, prefix: str = "") -> dict[str, Any]:
    if not isinstance(content, dict | None):
        raise InputError(source, f"{prefix.rstrip('.')} must hold keys and values")
    for key in content or {}:
        if key not in known:
            raise InputError(source, f"unknown key {prefix}{key[:40]}; {suggest(key, known, 'keys')}")
    return content or {}


def suggest(word: str, known: Collection[str], plural: str) -> str:
    guesses = difflib.get_close_matches(word[:40].lower(), known, n=1)
    return f"did you mean {guesses[0]}?" if guesses else f"the {plural} are {', '.join(known) or 'missing'}"


def parse_value(kind: Any, value: Any, source: object, key: str, limits: Any = None) -> Any:
    def refusal(wanted: str) -> InputError:
        return InputError(
            source, f"{key} is {'empty' if value is None else reprlib.repr(value)}, but must be {wanted}"
        )

    origin, options = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return value
    if origin in (types.UnionType, typing.Union):  # something, or None
        return None if value is None else parse_value(options[0], value, source, key, limits)
    if isinstance(kind, type) and is_dataclass(kind):
        return parse_section(kind, value, source, f"{key}.")
    if kind is Pose:
        if not isinstance(value, list) or len(value) != 3:
            raise refusal("[x, y, yaw], in metres and radians")
        return Pose(*(parse_value(float, item, source, key) for item in value))
    if origin is tuple:
        items = value if isinstance(value, list) and value else [value]
        is_list = options[-1] is Ellipsis
        if value == [] and is_list and options[0] is float:
            return ()
        if not is_list and not limits and len(items) != len(options):
            raise refusal(f"a list of {len(options)} numbers")
        parsed = tuple(parse_value(options[0], item, source, key, limits) for item in items)
        if is_list or not limits:
            return parsed
        if len(parsed) > 2 or parsed[0] > parsed[-1]:
            raise InputError(source, f"{key} must be one number or [low, high]")
        return parsed[0], parsed[-1]
    if origin is Literal:
        for option in options:
            if option.lower() == str(value).lower():
                return option
        raise refusal(f"one of {', '.join(options)}")
    if kind is bool:
        if str(value).lower() not in _SWITCHES:
            raise refusal("true or false")
        return _SWITCHES[str(value).lower()]
    if kind in (str, Path):
        if type(value) not in (str, int) or not str(value).isprintable():
            raise refusal("one name")
        return kind(str(value))
    try:
        number = float(str(value))  # it may be in quotes
    except ValueError:
        number = math.nan
    low, high = limits or (-1e12, 1e12)
    if not low <= number <= high or (kind is int and number % 1):
        span = f" from {low:,} to {high:,}" if limits else ""
        raise refusal(("a whole number" if kind is int else "a number") + span)
    return kind(number)
