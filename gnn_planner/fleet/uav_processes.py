"""The parameters of the `uav` node, which runs in the namespace /FLEET/uav on every backend."""

from pathlib import Path
from typing import Any

from gnn_planner.fleet.fleet import Fleet
from gnn_planner.simulation import sky
from gnn_planner.world.frame import GridFrame

LEAST_STEP_TIME = 0.1  # seconds on the grid backend, so that a picture is mapped within its step


def fleet_uav_parameters(fleet_file: Path, fleet: Fleet) -> dict[str, Any]:
    """In Gazebo and on hardware."""
    return {"fleet_file": str(fleet_file), "fleet": f"/{fleet.name}", "sim_clock": fleet.sim_clock}


def grid_uav_parameters(fleet: str, frame: GridFrame, radius: float) -> dict[str, Any]:
    """Beside a `sky` node, which limits the vehicle's speed by the step."""
    corners = [frame.centre((row, col)) for row in (0, frame.height - 1) for col in (0, frame.width - 1)]
    xs, ys, _ = zip(*corners, strict=True)
    margin = frame.cell_size / 2
    return {
        "fleet": fleet,
        "grid": [float(number) for number in (frame.height, frame.width, frame.cell_size, *frame.origin)],
        "radius": radius,
        "period": 0.0,
        "fly": True,
        "geofence": [min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin],
        "altitude": sky.ALTITUDE * frame.cell_size,
        "wall_height": sky.WALL_HEIGHT * frame.cell_size,
        "speed": 1e6,
    }
