"""The UAV's processes on the grid backend."""

from gnn_planner.bringup.processes import Process
from gnn_planner.bringup.simulated_run import Simulation
from gnn_planner.fleet import names
from gnn_planner.schema import dump
from gnn_planner.simulation import uav_model

LEAST_STEP_TIME = 0.1  # seconds on the grid backend, so that a picture is mapped within its step


def grid_uav_processes(run: Simulation) -> list[Process]:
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
    return [
        run.process("uav", uav | fleet, names.UAV),
        run.process("sky", dump(run.options) | fleet, names.UAV),
    ]
