"""A guidance graph (Zhang et al. 2024): a cost for each move, which keeps opposite flows apart.

Every robot derives the same one from the map alone, by traffic assignment (after Chen et al. 2024). Trips
between all cells are routed again and again, and a move grows dearer with the flow that it meets. A way that
happens to carry more in one direction then draws more, so doors and aisles become one-way in all but name.
Where a corridor has room for two lanes, the trips keep to the right, so that its lanes never cross.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.noise import uniform
from gnn_planner.planner.weighted_search import MAX_WEIGHT, Weights, fill_costs
from gnn_planner.world.grid import MOVES, OPPOSITE, WAIT, Blocked, Cells, ClosedMoves

# Robots a step by each move out of a cell, were there one on every cell. Column WAIT has all that enter it.
_Flows: TypeAlias = NDArray[np.float32]

STEP = 4  # cost units in a step
CROWDS = (0.06, 0.12, 0.24, 0.48)  # the travellers a free cell that each level of guidance is made for
MAX_GUIDED_CELLS = 2**17  # free ones. A larger map would take too long to assign

_ASSIGNED_CROWD = 0.2
_FINE_STEP = 16  # the assignment's own cost units, in which a small imbalance can show and grow
_AGAINST, _THROUGH = 3.0, 0.5  # steps lost to a robot met head on, and to one that uses the same cell
_WRONG_SIDE = 2.0  # and to any robot there, by one that has a wall on its left and room on its right
_WORK = 2**24  # the most cells searched, over all the goals


def derive_guidance(blocked: Blocked, closed: ClosedMoves) -> Weights | None:
    """Shape (levels, height, width, 5). The moves that are used most cost about STEP."""
    free = np.argwhere(~blocked)
    if not 0 < len(free) <= MAX_GUIDED_CELLS:
        return None
    goals = min(math.ceil(8 * math.sqrt(len(free))), _WORK // len(free))
    through = np.full((*blocked.shape, 5), _THROUGH)
    flows = _assign(blocked, closed, free, through + _WRONG_SIDE * _keeps_left(blocked), goals)
    return np.stack([_weigh(flows, free, through, crowd, STEP, STEP - 1) for crowd in CROWDS])


def _keeps_left(blocked: Blocked) -> NDArray[np.bool_]:
    """Shape (height, width, 5): the moves that pass a wall on the left, beside a free lane on the right."""
    (height, width), walls = blocked.shape, np.pad(blocked, 1, constant_values=True)
    found = np.zeros((height, width, 5), np.bool_)
    for move in range(1, 5):
        ahead, right = MOVES[move], MOVES[move % 4 + 1]
        beside = np.array([-right, ahead - right, right, ahead + right]) + 1
        is_wall = np.stack([walls[row : row + height, col : col + width] for row, col in beside])
        found[..., move] = is_wall[:2].any(axis=0) & ~is_wall[2:].any(axis=0)
    return found


@cached_njit
def _assign(blocked: Blocked, closed: ClosedMoves, free: Cells, through: np.ndarray, goals: int) -> _Flows:
    """Successive averages, of the trips from everywhere to one goal after another."""
    height, width = blocked.shape
    flows, costs = np.zeros((height, width, 5), np.float32), np.empty((height, width), np.uint16)
    mean_trip = 0.0  # steps
    for number in range(goals):
        weights = _weigh(
            flows, free, through, _ASSIGNED_CROWD, np.int64(_FINE_STEP), np.int64(_FINE_STEP // 4)
        )
        row, col = free[int(uniform(0, 0, number, 0) * len(free))]
        order = fill_costs(blocked, closed, weights, row, col, costs)
        trips, steps = _route_trips(closed, weights, costs, order, number)
        share = 2 / (number + 2)
        mean_trip += share * (steps / len(free) - mean_trip)
        flows *= np.float32(1 - share)
        flows += trips * np.float32(share / max(mean_trip, 1))
    return flows


@cached_njit
def _route_trips(
    closed: ClosedMoves, weights: Weights, costs: np.ndarray, order: np.ndarray, ties: int
) -> tuple[_Flows, float]:
    """One trip down `costs` from each cell of `order`, and their steps in all."""
    height, width = costs.shape
    trips, steps = np.zeros((height, width, 5), np.float32), 0.0
    for cell in order[:0:-1]:
        row, col = divmod(cell, width)
        for turn in range(4):
            move = 1 + (turn + ties) % 4
            r, c = row + MOVES[move, 0], col + MOVES[move, 1]
            is_open = 0 <= r < height and 0 <= c < width and not closed[row, col] >> move & 1
            if is_open and np.int64(costs[r, c]) + weights[row, col, move] == costs[row, col]:
                trips[row, col, move] = trips[row, col, WAIT] + 1
                trips[r, c, WAIT] += trips[row, col, move]
                steps += trips[row, col, move]
                break
    return trips, steps


@cached_njit
def _weigh(flows: _Flows, free: Cells, through: np.ndarray, crowd: float, unit: int, least: int) -> Weights:
    """The time that each move takes in this crowd, scaled so that the mean move made costs `unit`.

    `through` is like `flows`: the steps that a move loses to each robot that enters the same cell.
    """
    height, width, _ = flows.shape
    times, weights = np.ones(flows.shape, np.float32), np.full(flows.shape, unit, np.uint8)
    spent = made = 1e-9
    for row, col in free:
        for move in range(1, 5):
            r, c = row + MOVES[move, 0], col + MOVES[move, 1]
            if 0 <= r < height and 0 <= c < width:
                lost = _AGAINST * flows[r, c, OPPOSITE[move]] + through[row, col, move] * flows[r, c, WAIT]
                times[row, col, move] += crowd * lost
                spent += flows[row, col, move] * times[row, col, move]
                made += flows[row, col, move]
    for row, col in free:
        for move in range(1, 5):
            weight = int(unit * times[row, col, move] * made / spent + 0.5)
            weights[row, col, move] = max(least, min(weight, MAX_WEIGHT))
    return weights
