"""One simulated run, on any backend."""

import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner.manifest import Manifest
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.warm_up import load_kernels
from gnn_planner.world.gridding import Gridding
from gnn_planner.world.scenario import Scenario

MAX_SWARM_ROBOTS = 100  # a DDS domain has ports for 120 processes on one host


@dataclass(frozen=True, kw_only=True)
class Simulation:
    scenario_file: Path
    map_file: Path | None  # in place of the map that the scenario names
    scenario: Scenario
    gridding: Gridding
    settings: Settings
    manifest: Manifest
    supervisor: int  # a process id. The run's processes end by themselves if it dies
    max_steps: int | None
    paths_file: Path | None
    uav: bool
    # The fleet's name, which keeps simulations that run at once apart.
    name: str = field(default_factory=lambda: names.SIMULATION + secrets.token_hex(3))

    @property
    def scenario_parameters(self) -> dict[str, Any]:
        """Those with which a node's `read_scenario` gets this scenario again."""
        files = {"scenario": str(self.scenario_file), "map_file": self.map_file and str(self.map_file)}
        return {**files, "robots": self.scenario.robots, "seed": self.settings.seed, **asdict(self.gridding)}


def prepare_simulation(
    scenario_file: Path,
    settings: Settings,
    *,
    supervisor: int,
    map_file: Path | None = None,
    gridding: Gridding | None = None,
    robots: int | None = None,
    max_steps: int | None = None,
    paths_file: Path | None = None,
    uav: bool = False,
) -> Simulation:
    """Check the inputs and compile the kernels, once for all the robots."""
    gridding = gridding or Gridding()
    scenario = load_scenario(scenario_file, robots, settings.seed, gridding=gridding, map_file=map_file)
    if scenario.robots > MAX_SWARM_ROBOTS:
        cause = f"{scenario.robots} robots, but a swarm runs at most {MAX_SWARM_ROBOTS} processes"
        raise InputError(scenario_file, f"{cause}; ask for fewer")
    model = Model.load(settings.model)
    load_kernels(model, settings)
    return Simulation(
        scenario_file=scenario_file,
        map_file=map_file,
        scenario=scenario,
        gridding=gridding,
        settings=settings,
        manifest=model.manifest,
        supervisor=supervisor,
        max_steps=max_steps,
        # Another process writes it, and /dev/fd/N, a shell's name for a pipe, means nothing there.
        paths_file=paths_file and paths_file.parent.resolve() / paths_file.name,
        uav=uav,
    )
