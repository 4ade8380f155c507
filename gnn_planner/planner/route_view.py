"""The `routes` observation: the view with cost-to-go and neighbours' routes, then facts on each move.

Values are int8 with 16 standing for about one.
"""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner import lookahead
from gnn_planner.planner.beacon import ROUTE_MOVES, move_at
from gnn_planner.planner.belief import Maps
from gnn_planner.planner.guidance import STEP
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.lookahead import CENTRE, MAX_EXTRA, SIDE, TRAFFIC_STEPS, routes_in, traffic_at
from gnn_planner.planner.terrain import can_move, is_passable, may_move
from gnn_planner.world.grid import MOVES, OPPOSITE, WAIT, Cells, ClosedMoves
from gnn_planner.world.sensing import ROBOT, Scans

ONE = 16
# The view is (fov, fov, CHANNELS). FLOW + move is the traffic that leaves a cell by that move.
_WALL, _ROBOT, COST_TO_GO, PENALTY, OWN_ROUTE, FLOW = range(6)
_MEETING = FLOW
CHANNELS = FLOW + 5
# The facts are (5, FACTS_PER_MOVE), then a few on the robot itself.
_OPEN, GAIN, _REGRET, _BEST, _CORRIDOR, _DEAD_END, _CROSSED = range(7)
FACTS_PER_MOVE = 7
FACTS = 5 * FACTS_PER_MOVE + 5

_CORRIDOR_STEPS = 12
_MAX_REGRET = 3 * STEP
_LOG = np.round(8 * np.log2(1 + np.arange(256))).astype(np.int8)  # squeezes a count of up to 255
# By the bits of one route's times: the sooner its first use of a cell, the larger.
_SOON = np.array(
    [0] + [round(ONE * 0.75 ** ((times & -times).bit_length() - 1)) for times in range(1, 1 << TRAFFIC_STEPS)]
)


def observation_size(fov: int) -> int:
    return fov * fov * CHANNELS + FACTS


@cached_njit
def observe_routes(
    robots: np.ndarray, maps: Maps, cells: Cells, scans: Scans, beacons: np.ndarray, inbox: Inbox
) -> np.ndarray:
    """One row for each of `robots`. `beacons` are their own, and `inbox` has the senders'."""
    _, heard_cells, heard, links = inbox
    fov = scans.shape[1]
    view_size = fov * fov * CHANNELS
    observations = np.zeros((len(robots), view_size + FACTS), np.int8)
    traffic, workspace = lookahead.new_traffic(), lookahead.new_workspace()
    for index, robot in enumerate(robots):
        row, col = np.int64(cells[robot, 0]), np.int64(cells[robot, 1])
        traffic.ravel()[:] = 0
        travellers = 0
        for sender in links[robot]:
            if sender < 0:
                break
            if heard[sender].to_go:
                travellers += 1
                d_row, d_col = heard_cells[sender, 0] - row, heard_cells[sender, 1] - col
                for which in range(2):
                    lookahead.add_route(traffic, d_row, d_col, heard[sender].routes[which], which)
        view, facts = observations[index, :view_size], observations[index, view_size:]
        outlook = lookahead.outlook_of(maps, robot, cells, traffic)
        _draw_view(view, outlook, scans[robot])
        for which in range(2):
            _draw_own_route(view, fov, beacons[robot].routes[which])
        _describe_moves(facts, outlook, workspace)
        facts[-4] = ONE * (beacons[robot].to_go == 0)
        facts[-3] = _LOG[255 if beacons[robot].moves_on else beacons[robot].to_go]  # until it parks
        facts[-2] = _LOG[beacons[robot].parked_for]
        facts[-1] = _LOG[travellers]
    return observations


@cached_njit(inline="always")
def gain_and_regret(observation: np.ndarray, move: int) -> tuple[float, float]:
    """In steps: how much nearer the goal a move gets, and what it loses to the look-ahead's best."""
    first = len(observation) - FACTS + move * FACTS_PER_MOVE
    return observation[first + GAIN] / ONE, observation[first + _REGRET] / ONE


@cached_njit
def draw_walls(observations: np.ndarray, walls: np.ndarray) -> None:
    """`walls` is a mask, (robots, fov, fov). Nothing else shows on them."""
    for index in range(len(walls)):
        for cell, is_wall in enumerate(walls[index].flat):
            if is_wall:
                for channel in range(CHANNELS):
                    observations[index, cell * CHANNELS + channel] = ONE * (channel == _WALL)


@cached_njit
def _soon(times: int) -> int:
    return _SOON[times & 0xFFFF] + _SOON[times >> 16]


@cached_njit
def _draw_view(view: np.ndarray, outlook: lookahead.Outlook, scan: np.ndarray) -> None:
    terrain, _, cost_to_go, row, col, _, traffic, unit, _ = outlook
    fov = len(scan)
    reach, here, scale = fov // 2, np.int64(cost_to_go[row, col]), STEP // unit
    for d_row in range(-reach, reach + 1):
        for d_col in range(-reach, reach + 1):
            pixel = ((d_row + reach) * fov + d_col + reach) * CHANNELS
            r, c, cell = row + d_row, col + d_col, CENTRE + d_row * SIDE + d_col
            if not is_passable(terrain, r, c):
                view[pixel + _WALL] = ONE
                continue
            view[pixel + _ROBOT] = ONE * (scan[d_row + reach, d_col + reach] == ROBOT)
            view[pixel + COST_TO_GO] = max(-40, min(40, scale * int(np.int64(cost_to_go[r, c]) - here)))
            view[pixel + PENALTY] = _LOG[terrain[r, c]]
            times = traffic[cell, WAIT]
            if times:
                steps = abs(d_row) + abs(d_col)
                view[pixel + _MEETING] = 8 * traffic_at(times, steps) + 4 * traffic_at(times, steps + 1)
                for move in range(1, 5):
                    view[pixel + FLOW + move] = _soon(traffic[cell, move])


@cached_njit(inline="always")
def _draw_own_route(view: np.ndarray, fov: int, route: int) -> None:
    row = col = fov // 2
    for step in range(ROUTE_MOVES):
        move = move_at(route, step)
        row, col = row + MOVES[move, 0], col + MOVES[move, 1]
        if move == WAIT or not (0 <= row < fov and 0 <= col < fov):
            break
        view[(row * fov + col) * CHANNELS + OWN_ROUTE] += ONE // 2


@cached_njit
def _describe_moves(facts: np.ndarray, outlook: lookahead.Outlook, workspace: lookahead.Workspace) -> None:
    terrain, closed, cost_to_go, row, col, _, traffic, unit, weights = outlook
    least, extras = MAX_EXTRA, np.full(5, MAX_EXTRA)
    for move in range(5):
        first = move * FACTS_PER_MOVE
        if not may_move(terrain, closed, cost_to_go, row, col, move):
            continue
        limit = min(least + _MAX_REGRET, MAX_EXTRA)
        extras[move], _ = lookahead.cheapest_way(outlook, move, move & 1, limit, workspace)
        least = min(least, extras[move])
        facts[first + _OPEN] = ONE
        lost = lookahead.loss_of(cost_to_go, unit, weights, row, col, move)
        facts[first + GAIN] = ONE // STEP * max(-STEP, min(STEP, STEP - lost))
        times = traffic[CENTRE + MOVES[move, 0] * SIDE + MOVES[move, 1], WAIT]
        facts[first + _CROSSED] = _soon(times >> 1 & ~(1 << 15)) + 4 * routes_in(times)
        if move != WAIT:
            length, exits = _follow_corridor(terrain, closed, row, col, move)
            facts[first + _CORRIDOR], facts[first + _DEAD_END] = _LOG[length], ONE * (exits == 0)
    for move in range(5):
        regret, first = min(extras[move] - least, _MAX_REGRET), move * FACTS_PER_MOVE
        if facts[first + _OPEN]:
            facts[first + _REGRET], facts[first + _BEST] = 4 * regret, ONE * (regret == 0)
    facts[-5] = _LOG[least]


@cached_njit(inline="always")
def _follow_corridor(
    terrain: np.ndarray, closed: ClosedMoves, row: int, col: int, move: int
) -> tuple[int, int]:
    """The cells passed before the way forks or ends, and the number of ways on from there."""
    length = exits = 0
    for length in range(_CORRIDOR_STEPS + 1):  # noqa: B007
        row, col = row + MOVES[move, 0], col + MOVES[move, 1]
        back, exits = OPPOSITE[move], 0
        for onward in range(1, 5):
            if onward != back and can_move(terrain, closed, row, col, onward):
                move, exits = onward, exits + 1
        if exits != 1:
            break
    return length, exits
