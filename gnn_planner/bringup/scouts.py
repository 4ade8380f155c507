"""Short-lived nodes that look for fleets. A process has one DDS configuration, so it takes two to look both
on loopback, where simulations are, and wherever the shell's settings reach.
"""

import os
import select
import subprocess
from collections.abc import Generator
from typing import Any

from gnn_planner.bringup.processes import node_process, simulation_environment
from gnn_planner.bringup.supervisor import start_process, stop_processes
from gnn_planner.fleet import names

SECOND_LOOK = 3.5  # seconds after the first fleet is found. DDS can show another process 2 s later
_TICK = 0.05  # seconds


def environment_of(fleet: str) -> dict[str, str]:
    """What to add to the shell's, to reach a fleet of this name."""
    return simulation_environment() if names.is_simulation(fleet) else {}


def run_scouts(
    node: str, fleet: str | None = None, **parameters: Any
) -> Generator[tuple[dict[str, str], str], None, None]:
    """Yields each line printed, after its scout's environment, and empty lines while nothing is.

    It ends when the scouts do. Closing it ends them.
    """
    loopback = simulation_environment()
    everywhere = [loopback] if loopback.items() <= os.environ.items() else [{}, loopback]
    parameters |= {"supervisor": os.getpid(), "parameter_services": False, "fleet": fleet}
    scouts: list[subprocess.Popen] = []
    pipes: dict[Any, dict[str, str]] = {}
    try:
        for environment in [environment_of(fleet)] if fleet else everywhere:
            process = node_process(node, node, "/", environment, **parameters)
            scouts.append(start_process(process, stdout=subprocess.PIPE, bufsize=0))
            pipes[scouts[-1].stdout] = environment
        while pipes:
            for pipe in (ready := select.select(list(pipes), [], [], _TICK)[0]):
                if line := pipe.readline():
                    yield pipes[pipe], line.decode(errors="replace").strip()
                else:
                    del pipes[pipe]
            if not ready:
                yield {}, ""
    finally:
        stop_processes(scouts)
