"""Which running fleet a command means, and how to reach it."""

import math
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gnn_planner.bringup.scouts import SECOND_LOOK, environment_of, run_scouts
from gnn_planner.errors import InputError
from gnn_planner.fleet import names

if TYPE_CHECKING:
    from gnn_planner.fleet.fleet import Fleet


class NoAnswer(Exception):
    """A fleet or a robot did not do as asked in time. Commands print it and exit with status 1."""


@dataclass(frozen=True)
class Contact:
    name: str
    environment: dict[str, str]  # added to the shell's
    file: Path | None = None
    fleet: "Fleet | None" = None  # what the file holds

    @property
    def expected(self) -> list[str]:
        return [member.name for member in self.fleet.robots] if self.fleet else []


def contact_fleet(given: str | None, timeout: float) -> Contact:
    """`given` is a fleet's name or its file. With neither, exactly one fleet must be running."""
    if given is None:
        found = _search(timeout)
        if not found:
            raise no_fleet_found(timeout)
        if len(found) > 1:
            raise InputError(
                "--fleet", f"several fleets are running, so name one: {', '.join(sorted(found))}"
            )
        return Contact(*found.popitem())
    if name := names.fleet_named(given):
        return Contact(name, environment_of(name))
    from gnn_planner.fleet.fleet_file import read_fleet  # slow to import

    fleet = read_fleet(Path(given))
    return Contact(fleet.name, environment_of(fleet.name), Path(given), fleet)


def no_fleet_found(timeout: float) -> NoAnswer:
    return NoAnswer(f"no fleet found in {timeout:g} s; is one running, with this ROS_DOMAIN_ID?")


def _search(timeout: float) -> dict[str, dict[str, str]]:
    """Each fleet's environment."""
    found: dict[str, dict[str, str]] = {}
    search_until = math.inf
    with closing(run_scouts("finder", timeout=timeout)) as lines:
        for environment, name in lines:
            if names.is_name(name):
                search_until = min(search_until, time.monotonic() + SECOND_LOOK)
                # If both scouts see a real fleet, only the shell's settings reach all of it.
                if name not in found or not environment:
                    found[name] = environment_of(name) or environment
            if time.monotonic() >= search_until:
                break
    return found
