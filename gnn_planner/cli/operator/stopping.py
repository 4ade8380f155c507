"""Stops fleets, and gathers their robots' answers. To be quick, it reads no map and loads no kernel."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from gnn_planner.bringup.scouts import SECOND_LOOK, run_scouts
from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.nodes.operator.roll_call import Answer, absent_robots


@dataclass
class FleetStop:
    name: str
    expected: list[str] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)  # by robot

    @property
    def confirmed(self) -> int:
        return sum(answer.stopped for answer in self.answers.values())

    @property
    def unconfirmed(self) -> list[str]:
        running = sorted(name for name, answer in self.answers.items() if not answer.stopped)
        return running + absent_robots(self.answers.values(), self.expected)


def stop_fleets(given: str | None, timeout: float) -> Iterator[FleetStop]:
    """`given` is a fleet's name or its file; with neither, every fleet in reach is stopped.

    Yields each fleet as soon as all its robots have confirmed, and the others at the end.
    """
    named = _name_fleet(given) if given is not None else None
    pending, done = {named.name: named} if named else {}, set()
    search_until = -math.inf if named else math.inf
    with closing(run_scouts("stopper", named.name if named else None, timeout=timeout)) as lines:
        for _, line in lines:
            # DDS prints its own complaints on the same stream.
            if names.is_name(line) and line not in done and not named:
                search_until = min(search_until, time.monotonic() + SECOND_LOOK)
                pending.setdefault(line, FleetStop(line))
            answer = Answer(*json.loads(line)) if line.startswith('["') else None
            if answer and (fleet := pending.get(answer.fleet)):
                fleet.answers[answer.name] = answer
                if not fleet.unconfirmed:
                    done.add(fleet.name)
                    yield pending.pop(fleet.name)
            if not pending and time.monotonic() >= search_until:
                break
    yield from pending.values()


def _name_fleet(given: str) -> FleetStop:
    """Only the names are taken from a file, so that no other fault in it can hold a stop up."""
    if name := names.fleet_named(given):
        return FleetStop(name)
    try:
        content = read_yaml(Path(given))
        if not names.is_name(name := str(content.get("name", names.DEFAULT_FLEET))):
            raise InputError(given, f"{name[:40]!r} cannot be a fleet's name")
    except InputError as error:
        hint = "Nothing was stopped; `stop` without --fleet needs no file"
        raise InputError(error.source, f"{error.cause}. {hint}") from error
    robots = content["robots"] if isinstance(content.get("robots"), list) else []
    return FleetStop(name, [str(one["name"]) for one in robots if isinstance(one, dict) and "name" in one])
