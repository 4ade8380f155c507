"""Lays a planning grid over a fine map, such as SLAM makes.

A robot drives along the lines between the centres of adjacent free cells. So each free centre, and each
such line, must keep the robot's radius and its pose error clear of every pixel that is not known to be free.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gnn_planner.errors import InputError
from gnn_planner.schema import option, schema
from gnn_planner.value_rules import Number, Pair, converter, listed
from gnn_planner.world.clearance import DEFAULT_CELL_SIZE, DEFAULT_RADIUS, MIN_SLACK, POSE_ERROR
from gnn_planner.world.fitting import block_cells, count_obstacles
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.grid import Blocked, label_regions
from gnn_planner.world.scenario import check_map_size

MAX_PIXELS = 8192 * 8192
MAX_FREE_VALUE = 25  # per cent occupied, as Nav2's map saver has it
_MAX_SHIFTS = 16  # offsets tried along each axis


_THREE: Any = Annotated[tuple[Number, ...], listed("[x, y, yaw], in metres and radians", [3])]
GivenPose = Annotated[Pose, lambda given, _: Pose(*converter.structure(given, _THREE))]


@schema
class Gridding:
    cell_size: float = option(DEFAULT_CELL_SIZE, "A cell's side in metres.", "M")
    radius: float = option(DEFAULT_RADIUS, "A robot's radius in metres.", "M", flag="robot_radius")
    offset: Pair | None = option(
        None,
        "Metres from a Nav2 map's origin to the grid's. By default none, unless another connects more.",
        "X Y",
        flag="grid_offset",
    )

    def __post_init__(self) -> None:
        size, radius = self.cell_size, self.radius
        if not (0 < radius < math.inf and 0 < size < math.inf):
            raise InputError("cell size", "the cell size and the robot's radius must be positive numbers")
        if size < (least := 2 * (radius + MIN_SLACK)) - 1e-9:
            cause = f"a cell of {size:g} m is too small for a robot of radius {radius:g} m"
            raise InputError("cell size", f"{cause}; use {least:.3g} m or more")

    @property
    def clearance(self) -> float:
        return self.radius + POSE_ERROR

    def whole_cells(self, metres: float) -> int:
        return max(0, math.floor(min(metres / self.cell_size, 1e9) + 1e-6))


@dataclass(frozen=True, eq=False)
class FineMap:
    source: object  # for messages
    free: NDArray[np.bool_]  # (height, width) pixels; row 0 lies at the origin, as in an OccupancyGrid
    resolution: float  # metres a pixel
    origin: Pose  # of the lower left corner

    def __post_init__(self) -> None:
        if not 1e-4 <= self.resolution <= 100:
            raise InputError(self.source, f"the resolution is {self.resolution:g}, not 0.0001 to 100 metres")
        if not all(map(math.isfinite, self.origin)):
            raise InputError(self.source, "the origin must be finite")
        object.__setattr__(self, "free", np.ascontiguousarray(self.free))  # so that kernels compile once
        # Messages carry it as float32, and a map's file and its topic must give one grid.
        object.__setattr__(self, "resolution", float(str(np.float32(self.resolution))))

    def has_obstacle_near(self, x: float, y: float, reach: float) -> bool:
        """Whether a pixel within `reach` metres, along either axis, of a map-frame point is not free."""
        local = self.origin.inverse().compose(Pose(x, y))
        rows, cols = (
            slice(
                max(math.floor((at - reach) / self.resolution), 0),
                max(math.ceil((at + reach) / self.resolution), 0),
            )
            for at in (local.y, local.x)
        )
        return not self.free[rows, cols].all()


def check_pixels(source: object, height: int, width: int) -> None:
    if not (height > 0 and width > 0 and height * width <= MAX_PIXELS):
        raise InputError(source, f"the map is {width}x{height} pixels; it must have 1 to {MAX_PIXELS:,}")


def is_free(occupancy: NDArray[np.integer]) -> NDArray[np.bool_]:
    return (occupancy >= 0) & (occupancy <= MAX_FREE_VALUE)


def read_occupancy(values: ArrayLike, resolution: float, origin: Pose, source: object) -> FineMap:
    """`values` is an OccupancyGrid's data, shaped (height, width)."""
    occupancy = np.asarray(values)
    check_pixels(source, *occupancy.shape)
    return FineMap(source, is_free(occupancy), resolution, origin)


def lay_grid(fine: FineMap, gridding: Gridding) -> tuple[Blocked, GridFrame]:
    """The same map and gridding give the same grid on every machine, so each robot can lay its own."""
    size = gridding.cell_size
    offsets = (
        [(gridding.offset[0] % size, gridding.offset[1] % size)] if gridding.offset else _offsets(fine, size)
    )
    height, width = _shape(fine, gridding, offsets[0])
    if not height or not width:
        raise InputError(fine.source, f"the map is smaller than one cell of {size:g} m")
    check_map_size(fine.source, height, width)
    counts = count_obstacles(fine.free)

    def blocked_at(offset: tuple[float, float]) -> Blocked:
        pixels = (metres / fine.resolution for metres in (*offset, size, gridding.clearance))
        return block_cells(counts, *_shape(fine, gridding, offset), *pixels)

    best = max(
        offsets, key=lambda offset: region_sizes(blocked_at(offset)).max(initial=0)
    )  # the first of equals
    blocked = np.ascontiguousarray(blocked_at(best)[::-1])
    return blocked, GridFrame(blocked.shape[0], blocked.shape[1], size, fine.origin.compose(Pose(*best)))


def region_sizes(blocked: Blocked) -> NDArray[np.intp]:
    """The cells in each connected free region."""
    return np.bincount(label_regions(blocked).ravel())[1:]


def _shape(fine: FineMap, gridding: Gridding, offset: tuple[float, float]) -> tuple[int, int]:
    height, width = (pixels * fine.resolution for pixels in fine.free.shape)
    return gridding.whole_cells(height - offset[1]), gridding.whole_cells(width - offset[0])


def _offsets(fine: FineMap, cell_size: float) -> list[tuple[float, float]]:
    """Whole pixels up to one cell, beginning with none."""
    pixels = cell_size / fine.resolution - 1e-6
    shifts = range(0, max(1, math.ceil(pixels)), max(1, math.ceil(pixels / _MAX_SHIFTS)))
    metres = [round(shift * fine.resolution, 9) for shift in shifts]
    return [(x, y) for x in metres for y in metres]
