"""The signed distance to the nearest wall, anywhere on a map. Lengths are metres."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit

_BORDER = 8  # pixels of wall round the map


class DistanceField(NamedTuple):
    distances: NDArray[np.float32]  # at each pixel's centre, with y growing by row. Negative inside a wall
    resolution: float
    left: float  # the centre of the first pixel
    bottom: float


def measure_distances(
    free: NDArray[np.bool_], resolution: float, left: float, bottom: float
) -> DistanceField:
    """`left` and `bottom` are the map's lower left corner."""
    import cv2  # only robots on wheels pay for it

    padded = np.pad(free, _BORDER).view(np.uint8)
    outside, inside = (
        cv2.distanceTransform(of, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for of in (padded, 1 - padded)
    )
    distances = np.where(padded, outside - 0.5, 0.5 - inside).astype(np.float32) * np.float32(resolution)
    inset = (_BORDER - 0.5) * resolution
    return DistanceField(distances, float(resolution), left - inset, bottom - inset)


@cached_njit(inline="always")
def wall_distance(field: DistanceField, x: float, y: float) -> tuple[float, float, float]:
    """The distance, and its gradient along x and y."""
    distances, resolution, left, bottom = field
    u = min(max((x - left) / resolution, 0.0), distances.shape[1] - 1.001)
    v = min(max((y - bottom) / resolution, 0.0), distances.shape[0] - 1.001)
    col, row = int(u), int(v)
    u, v = u - col, v - row
    low, low_rise = distances[row, col], distances[row, col + 1] - distances[row, col]
    high, high_rise = distances[row + 1, col], distances[row + 1, col + 1] - distances[row + 1, col]
    below, above = low + u * low_rise, high + u * high_rise
    slope = low_rise + v * (high_rise - low_rise)
    return below + v * (above - below), slope / resolution, (above - below) / resolution
