"""A short A* search from a robot's cell that prices parked robots and oncoming traffic.

Cost-to-go is the heuristic, so the search works in extra cost over the shortest path, and a bucket queue
(Dial 1969) replaces the heap. It stays inside a square patch around the robot, indexed row by row.
"""

import numpy as np
from numba import njit

from gnn_planner.perception.belief import is_passable
from gnn_planner.policy.beacon import ROUTE_MOVES, move_at
from gnn_planner.world.grid import DOWN, LEFT, MOVES, RIGHT, UP, WAIT

REACH = 12  # cells from the patch's centre to its edge
SIDE = 2 * REACH + 1
CENTRE = REACH * SIDE + REACH
PROGRESS = 10  # the search ends this many steps nearer the goal
STEP = 4  # cost units in a step
MAX_EXTRA = 32 * STEP
TRAFFIC_STEPS = 10

# The move expanded last is followed first.
VERTICAL_TIES, HORIZONTAL_TIES = 0, 1
_EXPANSION_ORDER = np.array([(LEFT, RIGHT, UP, DOWN), (UP, DOWN, LEFT, RIGHT)])
_OPPOSITE = np.array([WAIT, DOWN, LEFT, UP, RIGHT])
_BOTH_ROUTES = 1 | 1 << 16
_CELL, _STEPS, _ROUTE, _NEXT = range(4)


@njit(cache=True)
def new_traffic() -> np.ndarray:
    """When neighbours' routes use each patch cell, shape (cells, 5).

    Column WAIT says when one is in the cell, the others when one leaves it by that move. Bit t stands for
    step t of a first route and bit 16 + t for a second.
    """
    return np.zeros((SIDE * SIDE, 5), np.int32)


@njit(cache=True, inline="always")
def add_route(traffic: np.ndarray, row: int, col: int, route: int, which: int) -> None:
    """`row` and `col` are relative to the patch's centre."""
    for step in range(TRAFFIC_STEPS):
        if abs(row) > REACH or abs(col) > REACH:
            break
        cell, bit, move = CENTRE + row * SIDE + col, 1 << (16 * which + step), move_at(route, step)
        traffic[cell, WAIT] |= bit
        if move == WAIT:
            break
        traffic[cell, move] |= bit
        row, col = row + MOVES[move, 0], col + MOVES[move, 1]


@njit(cache=True)
def routes_in(times: int) -> int:
    """How many of the two routes have a bit set."""
    return (times & 0xFFFF != 0) + (times >> 16 != 0)


@njit(cache=True)
def traffic_at(times: int, step: int) -> int:
    return routes_in(times & (_BOTH_ROUTES << step)) if step < TRAFFIC_STEPS else 0


@njit(cache=True, inline="always")
def _traffic_cost(traffic: np.ndarray, cell: int, move: int, step: int) -> int:
    """The cost of entering `cell` by `move` on step `step`: meetings, swaps and going against the flow."""
    if traffic[cell, WAIT] == 0:
        return 0
    oncoming = traffic[cell, _OPPOSITE[move]] if move != WAIT else 0
    clashes = traffic_at(traffic[cell, WAIT], step) + traffic_at(oncoming, step - 1)
    still_to_come = oncoming & ~(_BOTH_ROUTES * ((1 << min(step - 1, TRAFFIC_STEPS)) - 1))
    return 2 * clashes + routes_in(still_to_come)


@njit(cache=True)
def new_workspace() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The least extra cost of each cell, the newest entry of each bucket, and the entries."""
    entries = np.empty((4 * SIDE * SIDE, 4), np.int64)
    return np.empty(SIDE * SIDE, np.uint8), np.empty(MAX_EXTRA, np.int16), entries


@njit(cache=True)
def cheapest_way(
    terrain: np.ndarray,
    cost_to_go: np.ndarray,
    row: int,
    col: int,
    first_move: int,
    ties: int,
    traffic: np.ndarray,
    workspace: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> tuple[int, int]:
    """The extra cost and packed moves of the best way that begins with `first_move`, or any way if it is -1.

    The extra cost is MAX_EXTRA, with no moves, when every way costs that much.
    """
    least, newest, entries = workspace
    least[:] = MAX_EXTRA
    newest[:] = -1
    enough = max(np.int64(cost_to_go[row, col]) - PROGRESS, 0)
    entries[0, _CELL], entries[0, _STEPS], entries[0, _ROUTE], entries[0, _NEXT] = CENTRE, 0, 0, -1
    newest[0], used, extra = 0, 1, 0
    if first_move < 0:
        least[CENTRE] = 0
    while extra < MAX_EXTRA:
        entry = newest[extra]
        if entry < 0:
            extra += 1
            continue
        newest[extra] = entries[entry, _NEXT]
        cell, steps, route = entries[entry, _CELL], entries[entry, _STEPS], entries[entry, _ROUTE]
        if least[cell] < extra:
            continue
        d_row, d_col = cell // SIDE - REACH, cell % SIDE - REACH
        here = np.int64(cost_to_go[row + d_row, col + d_col])
        forced = steps == 0 and first_move >= 0
        if not forced and (here <= enough or max(abs(d_row), abs(d_col)) == REACH):
            return extra, route
        for turn in range(1 if forced else 4):
            move = first_move if forced else _EXPANSION_ORDER[ties, turn]
            r, c = row + d_row + MOVES[move, 0], col + d_col + MOVES[move, 1]
            if not is_passable(terrain, r, c):
                continue
            onto = cell + MOVES[move, 0] * SIDE + MOVES[move, 1]
            lost = 1 + np.int64(cost_to_go[r, c]) - here + terrain[r, c]
            cost = extra + STEP * lost + _traffic_cost(traffic, onto, move, steps + 1)
            if extra <= cost < least[onto]:
                least[onto] = cost
                entries[used, _CELL], entries[used, _STEPS] = onto, steps + 1
                entries[used, _ROUTE] = route | move << (3 * steps) if steps < ROUTE_MOVES else route
                entries[used, _NEXT], newest[cost] = newest[cost], used
                used += 1
    return MAX_EXTRA, 0
