"""The processes of the grid backend."""

from gnn_planner.bringup.processes import Process
from gnn_planner.bringup.run_options import GridOptions
from gnn_planner.bringup.simulated_run import Simulation
from gnn_planner.fleet import names
from gnn_planner.robot.on_grid import scan_reach
from gnn_planner.schema import dump
from gnn_planner.simulation import uav_model
from gnn_planner.traffic.link import Network
from gnn_planner.traffic.timing import Timing

# Parameter services are most of a node's DDS endpoints, and every process must discover every endpoint.
_MAX_SERVED_ROBOTS = 16
_WATCHABLE_STEP_TIME = 0.25
_UAV_STEP_TIME = 0.1  # seconds, so that a picture is mapped within its step


def grid_processes(run: Simulation[GridOptions]) -> list[Process]:
    """The world, then each robot, then any UAV."""
    options, scenario, settings = run.options, run.scenario, run.options.settings
    usual_step_time = max(_WATCHABLE_STEP_TIME * options.stay, _UAV_STEP_TIME * options.uav)
    timing = _simulation_timing(scenario.robots)
    served = {"parameter_services": scenario.robots <= _MAX_SERVED_ROBOTS}
    world = {
        "scan_reach": scan_reach(run.manifest.fov, settings.radio_range(run.manifest)),
        "step_time": usual_step_time if options.step_time is None else options.step_time,
        "digest": run.manifest.digest,
        "move_timeout": 3 * timing.silence,
    }
    processes = [run.process("world", dump(options) | served | world)]
    # A sliver of a second tile would spare few packets, and cost more in discovery.
    side, tile = max(scenario.blocked.shape), Network().tile
    network = {"fleet": names.in_fleet(run.name), "tile": side if side <= 1.25 * tile else tile}
    shared = dump(settings) | dump(timing) | network | served | {"robots": scenario.robots}
    for robot, (row, col) in enumerate(scenario.goals.tolist()):
        own = {"id": robot, "goal": [col, row]}
        processes.append(run.process("grid_robot", shared | own, names.robot_name(robot)))
    return processes + (_uav_processes(run) if options.uav else [])


def _simulation_timing(robots: int) -> Timing:
    """Here a late robot is only short of CPU. Giving up on it would change the paths, so waits are long."""
    # About a step's duration on two cores. Repeating any sooner only adds to the load that made packets late.
    repeat = max(0.05, 0.02 * (robots - 8))
    return Timing(silence=20.0, patience=60.0, heartbeat=2.0, repeat=repeat)


def _uav_processes(run: Simulation) -> list[Process]:
    """The UAV's node, and the one that plays its vehicle and camera."""
    frame, fleet = run.scenario.frame, {"fleet": names.in_fleet(run.name)}
    corners = [frame.centre((row, col)) for row in (-1, frame.height) for col in (-1, frame.width)]
    xs, ys, _ = zip(*corners, strict=True)
    uav = {
        "grid": [float(number) for number in (frame.height, frame.width, frame.cell_size, *frame.origin)],
        "radius": run.options.gridding.radius,
        "period": 0.0,
        "fly": True,
        "geofence": [min(xs), min(ys), max(xs), max(ys)],
        "altitude": uav_model.ALTITUDE * frame.cell_size,
        "wall_height": uav_model.WALL_HEIGHT * frame.cell_size,
        "speed": 1e6,  # the vehicle limits it, by the step
    }
    nodes = {"uav": uav, "sky": dump(run.options)}
    return [run.process(node, parameters | fleet, names.UAV) for node, parameters in nodes.items()]
