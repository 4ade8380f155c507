"""Tells a robot that is getting nowhere from one that is making way or going round."""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.world.grid import UNREACHABLE, Cells

REVISIT = 4  # the frustration of one step on a cell just visited; any other step adds 1
_MEMORY = 8  # steps for which a visited cell is remembered

PROGRESS = np.dtype(
    [
        ("away_for", "<i8"),  # steps since the robot was last on its goal
        ("frustration", "<i8"),  # 0 to 255
        ("nearest", "<i8"),  # the belief's, a step ago
        ("trail", "<i8", (_MEMORY,)),
    ]
)


@cached_njit
def track_frustration(
    progress: np.ndarray, step: int, cells: Cells, beacons: np.ndarray, nearest: np.ndarray
) -> None:
    """Frustration grows fast on cells just visited and slowly elsewhere, and ends at a new nearest.

    At home it only fades, so that two robots who keep pushing each other off their goals are noticed.
    """
    for robot in range(len(cells)):
        record, home = progress[robot], beacons[robot].to_go == 0
        cell = (np.int64(cells[robot, 0]) + 1) << 16 | cells[robot, 1]
        revisit = False
        for earlier in record.trail:
            revisit |= earlier == cell
        if nearest[robot] != record.nearest or nearest[robot] == UNREACHABLE:
            record.frustration = 0
        elif home:
            record.frustration = max(record.frustration - REVISIT, 0)
        else:
            record.frustration = min(record.frustration + (REVISIT if revisit else 1), 255)
        record.nearest, record.trail[step % _MEMORY] = nearest[robot], cell
        record.away_for = 0 if home else record.away_for + 1
