"""One simulated run, on any backend."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from gnn_planner.bringup.processes import Process, node_process, simulation_environment
from gnn_planner.bringup.run_options import SimulationOptions
from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.planner.manifest import Manifest
from gnn_planner.planner.model import Model
from gnn_planner.robot.warm_up import load_kernels
from gnn_planner.world.scenario import Scenario

MAX_SWARM_ROBOTS = 100  # a DDS domain has ports for 120 processes on one host
Options = TypeVar("Options", bound=SimulationOptions)


@dataclass(frozen=True)
class Simulation(Generic[Options]):
    options: Options
    scenario: Scenario
    manifest: Manifest
    supervisor: int  # a process id. The run's processes end by themselves if it dies
    # The fleet's name, which keeps simulations that run at once apart.
    name: str = field(default_factory=lambda: names.SIMULATION + secrets.token_hex(3))

    def process(self, node: str, parameters: dict[str, Any], member: str = "", **variables: str) -> Process:
        """In the fleet's namespace, or in that of one `member`. `variables` are added to its environment."""
        label = node if member in ("", names.UAV) else member
        namespace = names.in_fleet(self.name, *filter(None, [member]))
        environment = simulation_environment() | variables
        return node_process(node, label, namespace, environment, supervisor=self.supervisor, **parameters)


def prepare_simulation(options: Options, supervisor: int) -> Simulation[Options]:
    """Check the inputs and compile the kernels, once for all the robots."""
    scenario, paths = options.load_scenario(), options.paths
    if scenario.robots > MAX_SWARM_ROBOTS:
        cause = f"{scenario.robots} robots, but a swarm runs at most {MAX_SWARM_ROBOTS} processes"
        raise InputError(options.scenario, f"{cause}; ask for fewer")
    settings = replace(options.settings, prior_map=False) if options.uav else options.settings
    model = Model.load(settings.model)
    load_kernels(model, settings)
    # Another process writes it, and /dev/fd/N, a shell's name for a pipe, means nothing there.
    paths = paths and paths.parent.resolve() / paths.name
    options = replace(options, settings=settings, paths=paths, robots=scenario.robots)
    return Simulation(options, scenario, model.manifest, supervisor)
