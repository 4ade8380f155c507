"""An overhead occupancy grid of any resolution, as the cells of the planning grid."""

import math

import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.sensing import FREE, UNSEEN, WALL

MAX_PIXELS = 2**26
_OCCUPIED, _CLEAR = 65, 25  # per cent, as in Nav2's map files
_CORE = 0.8  # of a cell's side. A neighbouring wall may spill over the rest


def resample_overhead(
    values: NDArray[np.int8], resolution: float, origin: Pose, frame: GridFrame
) -> NDArray[np.uint8]:
    """`values` are an OccupancyGrid's, with row 0 at `origin`.

    A cell is WALL if anything in its core is occupied, FREE if all of that is clear, and otherwise UNSEEN.
    """
    if not (0 < resolution < math.inf and math.isfinite(sum(origin))):
        raise InputError("overhead map", "its resolution must be positive and its origin finite")
    if not 0 < values.size <= MAX_PIXELS:
        raise InputError("overhead map", f"it has {values.size:,} cells; it takes 1 to {MAX_PIXELS:,}")
    corner = origin.inverse().compose(frame.origin)
    cos, sin = math.cos(corner.yaw), math.sin(corner.yaw)
    # Probes no farther apart than the pixels, unless that would take more probes than any map has pixels.
    most = max(math.isqrt(MAX_PIXELS // (frame.height * frame.width)), 1)
    probes = math.ceil(min(_CORE * frame.cell_size / resolution, most, 64))
    offsets = 0.5 + _CORE * ((np.arange(probes) + 0.5) / probes - 0.5)
    x = (np.arange(frame.width)[:, None] + offsets).ravel() * frame.cell_size
    wall, clear = (
        np.zeros((frame.height, frame.width), np.bool_),
        np.ones((frame.height, frame.width), np.bool_),
    )
    for offset in offsets:
        y = (np.arange(frame.height)[::-1, None] + offset) * frame.cell_size
        cols = np.floor((corner.x + cos * x - sin * y) / resolution)
        rows = np.floor((corner.y + sin * x + cos * y) / resolution)
        inside = (rows >= 0) & (rows < values.shape[0]) & (cols >= 0) & (cols < values.shape[1])
        probed = np.full(inside.shape, -1, np.int8)
        probed[inside] = values[rows[inside].astype(np.intp), cols[inside].astype(np.intp)]
        probed = probed.reshape(frame.height, frame.width, probes)
        wall |= (probed >= _OCCUPIED).any(axis=-1)
        clear &= ((probed >= 0) & (probed <= _CLEAR)).all(axis=-1)
    return np.select([wall, clear], [WALL, FREE], UNSEEN).astype(np.uint8)
