"""A* on a fine lattice, for a way round whatever stands on a robot's lane."""

import heapq
import math

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.driving.obstacles import Obstacles, claim_gap, room_at
from gnn_planner.traffic.strips import Points

_SQUEEZE = 0.3  # of the spacing, by which a node may lack room, since the path will be moved off the lattice
_TIGHT = 0.1  # metres of room, below which a way costs more
_KEEP_RIGHT = 0.3  # of the cost, for a metre to the left of the lane: two that meet then pass each other


@cached_njit
def way_round(obstacles: Obstacles, lane: Points, spacing: float, width: float) -> tuple[Points, int]:
    """From the lane's first point to the furthest one that can be reached within `width` of it.

    Returns the way, and that point's index.
    """
    # The lattice passes through the lane's end, and so along the middle of the cells.
    left = lane[-1, 0] - math.ceil((lane[-1, 0] - lane[:, 0].min() + width) / spacing) * spacing
    bottom = lane[-1, 1] - math.ceil((lane[-1, 1] - lane[:, 1].min() + width) / spacing) * spacing
    cols = int((lane[:, 0].max() + width - left) / spacing) + 2
    rows = int((lane[:, 1].max() + width - bottom) / spacing) + 2
    nodes = np.rint((lane[:, 1] - bottom) / spacing).astype(np.int64) * cols
    nodes += np.rint((lane[:, 0] - left) / spacing).astype(np.int64)
    rates, costs = np.zeros(rows * cols), np.full(rows * cols, np.inf)
    came_from = np.full(rows * cols, -1)
    costs[nodes[0]], queue = 0.0, [(0.0, 0.0, nodes[0])]
    while queue and costs[nodes[-1]] == np.inf:
        _, cost, node = heapq.heappop(queue)
        row, col = divmod(node, cols)
        for r in range(max(row - 1, 0), min(row + 2, rows) if cost <= costs[node] else 0):
            for c in range(max(col - 1, 0), min(col + 2, cols)):
                onward, x, y = r * cols + c, left + c * spacing, bottom + r * spacing
                if not rates[onward]:
                    rates[onward] = _rate(obstacles, lane, x, y, spacing, width)
                total = (
                    cost + rates[onward] * spacing * math.hypot(r - row, c - col)
                    if onward != node
                    else np.inf
                )
                if total < costs[onward]:
                    costs[onward], came_from[onward] = total, node
                    heapq.heappush(
                        queue, (total + math.hypot(x - lane[-1, 0], y - lane[-1, 1]), total, onward)
                    )
    end = len(lane) - 1
    while end and not (costs[nodes[end]] < np.inf and is_clear(obstacles, lane[end, 0], lane[end, 1])):
        end -= 1
    way, node = [(lane[end, 0], lane[end, 1])], came_from[nodes[end]]
    while node >= 0 and came_from[node] >= 0:
        way.append((left + node % cols * spacing, bottom + node // cols * spacing))
        node = came_from[node]
    way.append((lane[0, 0], lane[0, 1]))
    return np.array(way[::-1]), end


@cached_njit
def is_clear(obstacles: Obstacles, x: float, y: float) -> bool:
    return room_at(obstacles, x, y)[0] >= 0 and claim_gap(obstacles, x, y) >= 0


@cached_njit
def _rate(obstacles: Obstacles, lane: Points, x: float, y: float, spacing: float, width: float) -> float:
    """The cost of a metre here."""
    nearest, least = 1, 1e18
    for at in range(1, len(lane)):
        squared = (lane[at, 0] - x) ** 2 + (lane[at, 1] - y) ** 2
        if squared < least:
            nearest, least = at, squared
    if least > width**2 or claim_gap(obstacles, x, y) < 0:
        return np.inf
    room = room_at(obstacles, x, y)[0]
    if room < -_SQUEEZE * spacing:
        return np.inf
    d_x, d_y = lane[nearest, 0] - lane[nearest - 1, 0], lane[nearest, 1] - lane[nearest - 1, 1]
    on_left = (d_x * (y - lane[nearest, 1]) - d_y * (x - lane[nearest, 0])) / (math.hypot(d_x, d_y) + 1e-9)
    return 1 + 2 * max(1 - room / _TIGHT, 0.0) + 20 * (room < 0) + _KEEP_RIGHT * max(on_left, 0.0)
