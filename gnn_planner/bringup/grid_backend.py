"""The processes of the grid backend."""

from dataclasses import asdict
from typing import Any

from gnn_planner.bringup.processes import Process, node_process, simulation_environment
from gnn_planner.bringup.simulated_run import Simulation
from gnn_planner.bringup.uav_processes import LEAST_STEP_TIME, grid_uav_processes
from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.traffic.link import Network
from gnn_planner.traffic.signals import scan_reach
from gnn_planner.traffic.timing import Timing

# Parameter services are most of a node's DDS endpoints, and every process must discover every endpoint.
_MAX_SERVED_ROBOTS = 16
_MAX_STEP_TIME = 60
_WATCHABLE_STEP_TIME = 0.25


def grid_processes(
    run: Simulation, *, step_time: float | None = None, stay: bool = False, lifelong: bool = False
) -> list[Process]:
    """The world, then each robot, then any UAV."""
    if step_time is None:
        step_time = max(_WATCHABLE_STEP_TIME * stay, LEAST_STEP_TIME * run.uav)
    if not 0 <= step_time <= _MAX_STEP_TIME:
        raise InputError("step time", f"{step_time} is outside 0 to {_MAX_STEP_TIME} seconds")
    if stay and lifelong:
        raise InputError("--stay", "a lifelong run hands out its own goals, so it cannot wait for yours")
    scenario, settings, fleet = run.scenario, run.settings, names.in_fleet(run.name)
    timing = _simulation_timing(scenario.robots)

    def process(node: str, label: str, namespace: str, **parameters: Any) -> Process:
        served = scenario.robots <= _MAX_SERVED_ROBOTS
        common = {"supervisor": run.supervisor, "parameter_services": served, **asdict(settings)}
        return node_process(node, label, namespace, simulation_environment(), **common | parameters)

    world = process(
        "world",
        "world",
        fleet,
        scan_reach=scan_reach(run.manifest.fov, settings.radio_range(run.manifest)),
        digest=run.manifest.digest,
        max_steps=run.max_steps,
        step_time=step_time,
        move_timeout=3 * timing.silence,
        paths=run.paths_file and str(run.paths_file),
        stay=stay,
        lifelong=lifelong,
        uav=run.uav,
        **run.scenario_parameters,
    )
    processes = [world]
    # A sliver of a second tile would spare few packets, and cost more in discovery.
    side, tile = max(scenario.blocked.shape), Network().tile
    shared = {"fleet": fleet, "robots": scenario.robots, "tile": side if side <= 1.25 * tile else tile}
    for robot, (row, col) in enumerate(scenario.goals.tolist()):
        name = names.robot_name(robot)
        own = {**shared, "id": robot, "goal": [col, row], **asdict(timing)}
        processes.append(process("grid_robot", name, names.in_fleet(fleet, name), **own))
    return processes + (grid_uav_processes(run) if run.uav else [])


def _simulation_timing(robots: int) -> Timing:
    """Here a late robot is only short of CPU. Giving up on it would change the paths, so waits are long."""
    # About a step's duration on two cores. Repeating any sooner only adds to the load that made packets late.
    repeat = max(0.05, 0.02 * (robots - 8))
    return Timing(silence=20.0, patience=60.0, heartbeat=2.0, repeat=repeat)
