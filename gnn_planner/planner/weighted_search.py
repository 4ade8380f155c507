"""A cost-to-go where each move has its own cost: Dijkstra's search with a bucket queue (Dial 1969)."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.world.grid import DOWN, LEFT, RIGHT, UNREACHABLE, UP, Blocked, ClosedMoves, Distances

Weights: TypeAlias = NDArray[np.uint8]  # (height, width, 5): what each move out of a cell costs, at least 1
MAX_WEIGHT = 127


@cached_njit
def fill_costs(
    blocked: Blocked, closed: ClosedMoves, weights: Weights, goal_row: int, goal_col: int, costs: Distances
) -> np.ndarray:
    """Returns the flat indices of the cells reached, cheapest first. Costs past uint16 are UNREACHABLE."""
    height, width = blocked.shape
    least, walls, shut, prices = costs.reshape(-1), blocked.ravel(), closed.ravel(), weights.ravel()
    least[:] = UNREACHABLE
    newest = np.full(MAX_WEIGHT + 1, -1, np.int32)  # the last entry of each bucket, which wrap round
    entries, order = np.empty((4 * len(least) + 1, 2), np.int32), np.empty(len(least), np.int32)
    goal = goal_row * width + goal_col
    entries[0, 0], entries[0, 1], newest[0], least[goal] = goal, -1, 0, 0
    used, taken, reached, cost = 1, 0, 0, 0
    while taken < used:
        entry = newest[cost & MAX_WEIGHT]
        if entry < 0:
            cost += 1
            continue
        cell, newest[cost & MAX_WEIGHT] = np.int64(entries[entry, 0]), entries[entry, 1]
        taken += 1
        if least[cell] < cost:
            continue
        order[reached] = cell
        reached += 1
        col = np.uint32(cell) % np.uint32(width)
        for inside, before, move in (
            (cell >= width, np.uint64(cell - width), DOWN),
            (col + 1 < width, np.uint64(cell + 1), LEFT),
            (cell < (height - 1) * width, np.uint64(cell + width), UP),
            (col > 0, np.uint64(cell - 1), RIGHT),
        ):
            if inside and not (walls[before] or shut[before] >> move & 1):
                offer = cost + prices[np.uint64(5) * before + np.uint64(move)]
                if offer < least[before]:
                    least[before] = offer
                    entries[used, 0], entries[used, 1] = before, newest[offer & MAX_WEIGHT]
                    newest[offer & MAX_WEIGHT] = used
                    used += 1
    return order[:reached]
