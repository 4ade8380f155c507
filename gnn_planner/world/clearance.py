"""How a round robot fits a square cell, in metres."""

import math

from gnn_planner.errors import InputError

DEFAULT_CELL_SIZE = 0.6
DEFAULT_RADIUS = 0.11  # a TurtleBot3 Burger
POSE_ERROR = 0.05  # kept clear of walls beyond the radius, where a grid is laid over a fine map
MIN_SLACK = 0.1  # between a centred robot and its cell's edge: room for pose error and to look round corners


def check_cell_size(source: object, cell_size: float, radius: float) -> None:
    if not (0 < radius < math.inf and 0 < cell_size < math.inf):
        raise InputError(source, "the cell size and the robot's radius must be positive numbers of metres")
    if cell_size < (least := 2 * (radius + MIN_SLACK)) - 1e-9:
        cause = (
            f"a cell of {cell_size:g} m is too small for a robot of radius {radius:g} m; use {least:.3g} m"
        )
        raise InputError(source, cause + " or more")
