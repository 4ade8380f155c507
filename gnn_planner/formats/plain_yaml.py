"""Users' YAML files, read as plain data and within limits.

The values are built here from libyaml's events. That is many times faster than PyYAML's loaders, and a
file that is too deep, too long or an alias bomb is refused before it has been built.
"""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gnn_planner.errors import InputError
from gnn_planner.formats.text import read_text

MAX_YAML_BYTES = 2 * 2**20
MAX_YAML_VALUES = 500_000
MAX_YAML_DEPTH = 32
_TAGS = (None, "tag:yaml.org,2002:python/tuple")  # libMultiRobotPlanning's converter writes cells as tuples
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?(?:(?P<whole>[0-9]{1,30})|(?:[0-9]+\.[0-9]*|\.?[0-9]+)(?:[eE][-+]?[0-9]+)?)")


def read_yaml(path: Path) -> dict[str, Any]:
    """Keys come back as lower-case text."""
    text = read_text(path, MAX_YAML_BYTES)
    try:
        documents = [
            document for document in _build(yaml.parse(text, yaml.CSafeLoader)) if document is not None
        ]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}: " if mark else ""
        tabbed = mark and "\t" in "".join(text.split("\n")[mark.line : mark.line + 1])
        hint = "; indent with spaces, not tabs" if tabbed else ""
        hint += "; the file holds no-break spaces" if "\xa0" in text else ""
        raise InputError(path, f"{where}not valid YAML: {getattr(error, 'problem', error)}{hint}") from error
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise InputError(path, "expected YAML keys and values, in one document")
    return documents[0]


def _build(events: Iterator[Any]) -> list[Any]:
    """The documents. An open mapping is a list of alternate keys and values until it ends."""
    items: list[Any] = []
    enclosing: list[tuple[list[Any], Any]] = []  # each with the event that opened the collection inside it
    values = 0
    for event in events:
        kind = type(event)
        if kind is yaml.SequenceEndEvent or kind is yaml.MappingEndEvent:
            outer, start = enclosing.pop()
            outer.append(items if kind is yaml.SequenceEndEvent else _mapping(items, start))
            items = outer
        elif kind is yaml.AliasEvent:
            raise _refusal("aliases (*name) are not supported", event)
        elif isinstance(event, yaml.NodeEvent):
            values += 1
            if values > MAX_YAML_VALUES:
                raise _refusal(f"it has more than the limit of {MAX_YAML_VALUES:,} values", event)
            if event.tag not in _TAGS:  # type: ignore[attr-defined]
                raise _refusal("tags (!name) are not supported", event)
            if isinstance(event, yaml.ScalarEvent):
                items.append(event.value if event.style else _scalar(event.value))
                continue
            enclosing.append((items, event))
            items = []
            if len(enclosing) > MAX_YAML_DEPTH:
                raise _refusal(f"it nests deeper than the limit of {MAX_YAML_DEPTH}", event)
    return items


def _mapping(items: list[Any], start: Any) -> dict[str, Any]:
    mapping = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if isinstance(key, list | dict):
            raise _refusal("a key must be a name", start)
        if (name := str(key).lower()) in mapping:
            raise _refusal(f"{name[:40]} is given twice in the section that starts here", start)
        mapping[name] = value
    return mapping


@functools.lru_cache(4096)
def _scalar(text: str) -> Any:
    """By YAML 1.2, as Nav2 reads it: 1e-3 is a number, 010 is ten and `no` is a word."""
    if number := _NUMBER.fullmatch(text):
        return int(text) if number["whole"] else float(text)
    return _WORDS.get(text.lower(), text)


def _refusal(problem: str, event: Any) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
