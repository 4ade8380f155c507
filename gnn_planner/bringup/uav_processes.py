"""The UAV's processes on the grid backend."""

from typing import Any

from gnn_planner.bringup.processes import Process, node_process, simulation_environment
from gnn_planner.bringup.simulated_run import Simulation
from gnn_planner.fleet import names
from gnn_planner.fleet.members import UAV_NAME
from gnn_planner.simulation import uav_model

LEAST_STEP_TIME = 0.1  # seconds on the grid backend, so that a picture is mapped within its step


def grid_uav_processes(run: Simulation) -> list[Process]:
    """The UAV's node, and the one that plays its vehicle and camera."""
    frame, fleet = run.scenario.frame, names.in_fleet(run.name)

    def process(node: str, **parameters: Any) -> Process:
        common = {"supervisor": run.supervisor, "fleet": fleet, **parameters}
        return node_process(node, node, names.in_fleet(fleet, UAV_NAME), simulation_environment(), **common)

    corners = [frame.centre((row, col)) for row in (-1, frame.height) for col in (-1, frame.width)]
    xs, ys, _ = zip(*corners, strict=True)
    uav = process(
        "uav",
        grid=[float(number) for number in (frame.height, frame.width, frame.cell_size, *frame.origin)],
        radius=run.gridding.radius,
        period=0.0,
        fly=True,
        geofence=[min(xs), min(ys), max(xs), max(ys)],
        altitude=uav_model.ALTITUDE * frame.cell_size,
        wall_height=uav_model.WALL_HEIGHT * frame.cell_size,
        speed=1e6,  # the vehicle limits it, by the step
    )
    return [uav, process("sky", **run.scenario_parameters)]
