"""The one list of processes that make up a swarm. `swarm` and the launch file both start it."""

import json
import secrets
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gnn_planner.decision.settings import Settings
from gnn_planner.errors import InputError
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.nodes.kernels import load_kernels
from gnn_planner.nodes.names import robot_name
from gnn_planner.policy.model import Model
from gnn_planner.resources import share_path
from gnn_planner.robot.signals import scan_reach
from gnn_planner.robot.timing import Timing

BACKENDS = ("grid",)
MAX_SWARM_ROBOTS = 100  # a DDS domain has ports for 120 processes on one host
# Parameter services are most of a node's DDS endpoints, and every process must discover every endpoint.
_MAX_SERVED_ROBOTS = 16
_MAX_STEP_TIME = 60
_NO_LOG_FILES = ("--ros-args", "--disable-external-lib-logs", "--disable-rosout-logs")  # they would be empty
DEMO = share_path("config", "demo", "demo.scen")


@dataclass(frozen=True, kw_only=True)
class Process:
    """One ROS node, in the terms that `launch_ros.actions.Node` takes."""

    label: str
    program: list[str]
    namespace: str
    parameters: dict[str, Any]
    environment: dict[str, str]  # added to the starter's own

    def command(self) -> list[str]:
        # JSON is YAML, and its quotes keep a path such as 007 a string.
        rules = (
            f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in self.parameters.items()
        )
        parameters = [word for rule in rules for word in ("-p", rule)]
        return [*self.program, "--ros-args", "-r", f"__ns:={self.namespace}", *parameters]


def prepare_swarm(
    scenario_file: Path,
    settings: Settings,
    *,
    supervisor: int,
    backend: str = "grid",
    robots: int | None = None,
    max_steps: int | None = None,
    paths_file: Path | None = None,
    step_time: float = 0.0,
) -> list[Process]:
    """Check the inputs and compile the kernels, once for all. Returns the world, then each robot.

    The processes end by themselves if the process with the id `supervisor` dies.
    """
    if backend not in BACKENDS:
        raise InputError("backend", f"{backend!r} is not available; the backends are: {', '.join(BACKENDS)}")
    if not 0 <= step_time <= _MAX_STEP_TIME:
        raise InputError("step time", f"{step_time} is outside 0 to {_MAX_STEP_TIME} seconds")
    scenario = load_scenario(scenario_file, robots, settings.seed)
    if scenario.robots > MAX_SWARM_ROBOTS:
        cause = (
            f"{scenario.robots} robots, but a swarm runs at most {MAX_SWARM_ROBOTS} processes; ask for fewer"
        )
        raise InputError(scenario_file, cause)
    model = Model.load(settings.model)
    load_kernels(model, settings)

    fleet = f"/sim_{secrets.token_hex(3)}"  # keeps simulations that run at once apart
    timing = _simulation_timing(scenario.robots)
    small = scenario.robots <= _MAX_SERVED_ROBOTS

    def process(node: str, label: str, namespace: str, **parameters: Any) -> Process:
        given = {name: value for name, value in parameters.items() if value is not None}
        return Process(
            label=label,
            program=[sys.executable, "-m", "gnn_planner.nodes", node, *_NO_LOG_FILES],
            namespace=namespace,
            parameters={"supervisor": supervisor, "parameter_services": small, **given},
            environment=simulation_environment(),
        )

    world = process(
        "world",
        "world",
        fleet,
        scenario=str(scenario_file),
        robots=scenario.robots,
        seed=settings.seed,
        prior_map=settings.prior_map,
        scan_reach=scan_reach(model.manifest.fov, settings.radio_range(model.manifest)),
        max_steps=max_steps,
        step_time=step_time,
        move_timeout=3 * timing.silence,
        paths=paths_file and str(paths_file),
    )
    shared = {"fleet": fleet, **asdict(settings), **asdict(timing)}
    return [world] + [
        process(
            "grid_robot",
            robot_name(robot),
            f"{fleet}/{robot_name(robot)}",
            id=robot,
            goal=[col, row],
            **shared,
        )
        for robot, (row, col) in enumerate(scenario.goals.tolist())
    ]


def simulation_environment() -> dict[str, str]:
    """Keeps DDS on loopback whatever the shell has set, and each process to one compute thread."""
    profile = str(share_path("config", "dds", "loopback.xml"))
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "FASTRTPS_DEFAULT_PROFILES_FILE": profile,  # Jazzy
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,  # Kilted and later
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # that is, as the profile says
        "ROS_DISCOVERY_SERVER": "",
        "OPENBLAS_NUM_THREADS": "1",
    }


def _simulation_timing(robots: int) -> Timing:
    """Here a late robot is only short of CPU. Giving up on it would change the paths, so waits are long."""
    # About a step's duration on two cores. Repeating any sooner only adds to the load that made frames late.
    repeat = max(0.05, 0.02 * (robots - 8))
    return Timing(silence=20.0, patience=60.0, heartbeat=2.0, repeat=repeat)
