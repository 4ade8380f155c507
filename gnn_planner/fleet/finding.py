"""Which running fleet a command means, and how to reach it."""

import os
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.fleet.processes import node_process, simulation_environment
from gnn_planner.fleet.supervisor import start_process, stop_processes

if TYPE_CHECKING:
    from gnn_planner.fleet.fleet import Fleet

_SECOND_LOOK = 3.5  # seconds after the first fleet is found. DDS often shows another process 2 s later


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
            raise NoAnswer(f"no fleet found in {timeout:g} s; is one running, with this ROS_DOMAIN_ID?")
        if len(found) > 1:
            raise InputError(
                "--fleet", f"several fleets are running, so name one: {', '.join(sorted(found))}"
            )
        return Contact(*found.popitem())
    if names.is_name(given.strip("/")) and not Path(given).is_file():
        return Contact(given.strip("/"), _environment_of(given))
    from gnn_planner.fleet.fleet_file import read_fleet  # slow to import, and a stop should be quick

    fleet = read_fleet(Path(given))
    return Contact(fleet.name, _environment_of(fleet.name), Path(given), fleet)


def _environment_of(fleet: str) -> dict[str, str]:
    return simulation_environment() if names.is_simulation(fleet) else {}


def _search(timeout: float) -> dict[str, dict[str, str]]:
    """Each fleet's environment. A process has one DDS configuration, so loopback and network take two."""
    loopback = simulation_environment()
    environments = [loopback] if loopback.items() <= os.environ.items() else [loopback, {}]
    finders: list[subprocess.Popen] = []
    found: dict[str, dict[str, str]] = {}
    try:
        for environment in environments:
            parameters = {"supervisor": os.getpid(), "parameter_services": False}
            finder = node_process("finder", "finder", "/", environment, **parameters)
            finders.append(start_process(finder, stdout=subprocess.PIPE, bufsize=0))
        pipes = {
            finder.stdout: environment for finder, environment in zip(finders, environments, strict=True)
        }
        deadline = time.monotonic() + timeout
        while pipes and (left := deadline - time.monotonic()) > 0:
            for pipe in select.select([pipe for pipe in pipes if pipe], [], [], left)[0]:
                if not (line := pipe.readline()):
                    del pipes[pipe]
                elif names.is_name(name := line.decode(errors="replace").strip()):
                    deadline = deadline if found else time.monotonic() + _SECOND_LOOK
                    # If both see a real fleet, only the shell's settings reach all of it.
                    if name not in found or not pipes[pipe]:
                        found[name] = _environment_of(name) or pipes[pipe]
    finally:
        stop_processes(finders)
    return found
