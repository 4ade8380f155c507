"""A short A* search from a robot's cell that prices parked robots and oncoming traffic.

Cost-to-go is the heuristic, so the search works in extra cost over the shortest path, and a bucket queue
(Dial 1969) replaces the heap.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.beacon import ROUTE_MOVES, move_at
from gnn_planner.planner.belief import Maps, closed_for
from gnn_planner.planner.guidance import STEP
from gnn_planner.planner.terrain import Terrain, can_move, is_passable
from gnn_planner.planner.weighted_search import Weights
from gnn_planner.world.grid import DOWN, LEFT, MOVES, OPPOSITE, RIGHT, UP, WAIT, Cells, ClosedMoves

# Traffic is kept for a square patch around the robot, indexed row by row.
TRAFFIC_STEPS = 10
REACH = 10  # cells from the patch's centre to its edge; it covers TRAFFIC_STEPS and the widest view
SIDE = 2 * REACH + 1
CENTRE = REACH * SIDE + REACH

MAX_EXTRA = 63 * STEP
ANY_MOVE = -1
_PROGRESS = 10  # the search ends this many steps nearer the goal
_LONGEST_RETREAT = 24  # steps
_MAX_ENTRIES = 500
_WRAP = 64  # cells this far apart share a slot, so the search needs no array the size of the map

# The least extra cost of each slot, the newest entry of each bucket, and the entries. Left clean.
Workspace: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]

# The move expanded last is followed first, so row 0 breaks ties vertically and row 1 horizontally.
_EXPANSION_ORDER = np.array([(LEFT, RIGHT, UP, DOWN), (UP, DOWN, LEFT, RIGHT)])
_BOTH_ROUTES = 1 | 1 << 16
_ROW, _COL, _STEPS, _ROUTE, _EXTRA, _NEXT = range(6)


class Outlook(NamedTuple):
    """One robot's map, its place on it, and the traffic around it."""

    terrain: Terrain
    closed: ClosedMoves
    cost_to_go: np.ndarray
    row: np.int64
    col: np.int64
    nearest: int
    traffic: np.ndarray
    unit: int  # of `cost_to_go` and `nearest`, in a step: STEP with guidance, and else 1
    weights: Weights  # read only with guidance


@cached_njit(inline="always")
def outlook_of(maps: Maps, robot: int, cells: Cells, traffic: np.ndarray) -> Outlook:
    row, col, graph = np.int64(cells[robot, 0]), np.int64(cells[robot, 1]), maps.guided_by[robot]
    terrain, closed, costs = maps.terrain[robot], closed_for(maps.closed, robot), maps.cost_to_go[robot]
    unit = STEP if graph else 1
    return Outlook(terrain, closed, costs, row, col, maps.nearest[robot], traffic, unit, maps.graphs[graph])


@cached_njit(inline="always")
def loss_of(costs: np.ndarray, unit: int, weights: Weights, row: int, col: int, move: int) -> int:
    """What a move costs beyond the best one, in units of STEP."""
    rise = np.int64(costs[row + MOVES[move, 0], col + MOVES[move, 1]]) - np.int64(costs[row, col])
    return int(STEP * (1 + rise) if unit == 1 else weights[row, col, move] + rise)


@cached_njit
def new_traffic() -> np.ndarray:
    """When neighbours' routes use each patch cell, shape (cells, 5).

    Column WAIT says when one is in the cell, the others when one leaves it by that move. Bit t stands for
    step t of a first route and bit 16 + t for a second.
    """
    return np.zeros((SIDE * SIDE, 5), np.int32)


@cached_njit(inline="always")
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


@cached_njit
def routes_in(times: int) -> int:
    """How many of the two routes have a bit set."""
    return (times & 0xFFFF != 0) + (times >> 16 != 0)


@cached_njit
def traffic_at(times: int, step: int) -> int:
    return routes_in(times & (_BOTH_ROUTES << step)) if step < TRAFFIC_STEPS else 0


@cached_njit(inline="always")
def _traffic_cost(traffic: np.ndarray, d_row: int, d_col: int, move: int, step: int) -> int:
    """The cost of entering a cell by `move` on step `step`: meetings, swaps and going against the flow."""
    cell = CENTRE + d_row * SIDE + d_col
    if step > TRAFFIC_STEPS or traffic[cell, WAIT] == 0:
        return 0
    oncoming = traffic[cell, OPPOSITE[move]] if move != WAIT else 0
    clashes = traffic_at(traffic[cell, WAIT], step) + traffic_at(oncoming, step - 1)
    still_to_come = oncoming & ~(_BOTH_ROUTES * ((1 << (step - 1)) - 1))
    return 2 * clashes + routes_in(still_to_come)


@cached_njit
def new_workspace() -> Workspace:
    least = np.full(_WRAP * _WRAP, MAX_EXTRA, np.uint8)
    return least, np.full(MAX_EXTRA, -1, np.int16), np.empty((_MAX_ENTRIES + 4, 6), np.int64)


@cached_njit
def cheapest_way(
    outlook: Outlook, first_move: int, ties: int, limit: int, workspace: Workspace
) -> tuple[int, int]:
    """The extra cost and packed moves of the best way that begins with `first_move`, or with ANY_MOVE.

    It gives `limit` and no moves if every way costs that much, or the search grows too large. Progress is
    counted from `nearest`, the least cost-to-go so far: else a robot that set out round an obstacle would
    lose sight of it and turn back.
    """
    terrain, closed, cost_to_go, row, col, nearest, traffic, unit, weights = outlook
    least, newest, entries = workspace
    begun = max(nearest, int(np.int64(cost_to_go[row, col]) - unit * _LONGEST_RETREAT))
    enough = max(begun - unit * _PROGRESS, 0)
    entries[0, _ROW], entries[0, _COL], entries[0, _STEPS], entries[0, _ROUTE] = row, col, 0, 0
    entries[0, _NEXT], entries[0, _EXTRA] = -1, 0
    newest[0], used, extra, found = 0, 1, 0, (limit, 0)
    if first_move == ANY_MOVE:
        least[_slot(row, col)] = 0
    while extra < limit and used < _MAX_ENTRIES:
        entry = newest[extra]
        if entry < 0:
            extra += 1
            continue
        newest[extra] = entries[entry, _NEXT]
        from_row, from_col = entries[entry, _ROW], entries[entry, _COL]
        steps, route = entries[entry, _STEPS], entries[entry, _ROUTE]
        if least[_slot(from_row, from_col)] < extra:
            continue
        here, forced = np.int64(cost_to_go[from_row, from_col]), steps == 0 and first_move != ANY_MOVE
        if here <= enough and not forced:
            found = (extra, route)
            break
        shut = closed[np.uint64(from_row), np.uint64(from_col)]
        for turn in range(1 if forced else 4):
            move = first_move if forced else _EXPANSION_ORDER[ties, turn]
            r, c = from_row + MOVES[move, 0], from_col + MOVES[move, 1]
            if shut >> move & 1 or not is_passable(terrain, r, c):
                continue
            lost = loss_of(cost_to_go, unit, weights, from_row, from_col, move) + STEP * terrain[r, c]
            cost = extra + lost + _traffic_cost(traffic, r - row, c - col, move, steps + 1)
            if extra <= cost < min(least[_slot(r, c)], limit):
                least[_slot(r, c)] = cost
                entries[used, _ROW], entries[used, _COL], entries[used, _STEPS] = r, c, steps + 1
                entries[used, _ROUTE] = route | move << (3 * steps) if steps < ROUTE_MOVES else route
                entries[used, _NEXT], entries[used, _EXTRA], newest[cost] = newest[cost], cost, used
                used += 1
    for entry in range(used):
        least[_slot(entries[entry, _ROW], entries[entry, _COL])] = MAX_EXTRA
        newest[entries[entry, _EXTRA]] = -1
    return found


@cached_njit
def _slot(row: int, col: int) -> int:
    return (row & _WRAP - 1) * _WRAP + (col & _WRAP - 1)


@cached_njit
def shortest_route(outlook: Outlook) -> int:
    """Packed moves down the cost-to-go, whatever is in the way."""
    terrain, closed, cost_to_go, row, col = outlook[:5]
    route = 0
    for step in range(ROUTE_MOVES):
        for move in range(1, 5):
            r, c = row + MOVES[move, 0], col + MOVES[move, 1]
            if can_move(terrain, closed, row, col, move) and cost_to_go[r, c] < cost_to_go[row, col]:
                route, row, col = route | move << (3 * step), r, c
                break
    return route
