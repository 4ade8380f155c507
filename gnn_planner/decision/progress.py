"""Tells a robot that is getting nowhere from one that is making way or going round."""

import numpy as np
from numba import njit

from gnn_planner.world.grid import UNREACHABLE, Cells

_MEMORY = 8  # steps for which a visited cell is remembered

PROGRESS = np.dtype(
    [
        ("nearest", "<i4"),  # the least cost-to-go reached so far
        ("last_to_go", "<i4"),
        ("trail", "<i4", (_MEMORY,)),
    ]
)


def new_progress(robots: int) -> np.ndarray:
    progress = np.zeros(robots, PROGRESS)
    progress["nearest"] = progress["last_to_go"] = UNREACHABLE
    progress["trail"] = -1
    return progress


@njit(cache=True)
def track_progress(
    progress: np.ndarray,
    away_for: np.ndarray,
    frustration: np.ndarray,
    step: int,
    cells: Cells,
    cost_to_go: np.ndarray,
    tune: np.ndarray,
) -> None:
    """Frustration grows fast on cells just visited and slowly elsewhere, and ends on getting nearer than ever."""
    for robot in range(len(cells)):
        record, row, col = progress[robot], cells[robot, 0], cells[robot, 1]
        to_go, cell = np.int64(cost_to_go[robot, row, col]), row * cost_to_go.shape[2] + col
        revisit = False
        for earlier in record.trail:
            revisit |= earlier == cell
        # One move changes the cost-to-go by one. More means that the map or the goal has changed.
        if to_go < record.nearest or abs(to_go - record.last_to_go) > 1 or to_go == UNREACHABLE:
            record.nearest, frustration[robot] = to_go, 0
        elif to_go == 0:
            frustration[robot] = max(frustration[robot] - int(tune[8]), 0)
        else:
            frustration[robot] = max(0, min(frustration[robot] + int(tune[9] if revisit else tune[10]), 255))
        record.last_to_go, record.trail[step % _MEMORY] = to_go, cell
        away_for[robot] = away_for[robot] + 1 if to_go else 0
