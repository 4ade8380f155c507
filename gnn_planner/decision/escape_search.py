"""An escape's leader plans for the robots around it, inside a window of its own map."""

import numpy as np
from numba import njit

from gnn_planner.perception.belief import SENSED_WALL
from gnn_planner.policy.beacon import BEACON, move_at
from gnn_planner.policy.lookahead import shortest_route
from gnn_planner.search.anytime import plan_paths
from gnn_planner.world.grid import MOVES, UNREACHABLE, WAIT, Cells, Paths, distances_to, fill_distances

MAX_MEMBERS = 16


def plan_escape(
    terrain: np.ndarray,
    cost_to_go: np.ndarray,
    cells: Cells,
    beacons: np.ndarray,
    seed: int,
    tune: np.ndarray,
) -> tuple[np.ndarray, Paths] | None:
    """The members (rows of `cells`) and their paths in the window. Row 0 is the leader, whose map this is."""
    for reach in (int(tune[13]), 24):
        if found := _plan_within(reach, terrain, cost_to_go, cells, beacons, seed, tune):
            return found
    return None


def _plan_within(reach, terrain, cost_to_go, cells, beacons, seed, tune):
    top, left = corner = np.maximum(cells[0] - reach, 0)
    window = np.s_[top : cells[0, 0] + reach + 1, left : cells[0, 1] + reach + 1]
    blocked, starts = terrain[window] >= SENSED_WALL, cells - corner
    inside = np.flatnonzero(((starts >= 0) & (starts < blocked.shape)).all(axis=1))
    steps_away = distances_to(blocked, starts[0])[tuple(starts[inside].T)]
    nearest = np.argsort(steps_away, kind="stable")[: int(tune[14])]
    members = inside[nearest[steps_away[nearest] <= tune[15]]]
    routes = beacons["routes"][members, 0]
    if tune[16] <= beacons["frustration"][0] or not routes[0]:
        routes[0] = shortest_route(terrain, cost_to_go, *cells[0].tolist())
    goals = beacons["goal"][members].astype(np.int32) - corner
    targets = _choose_targets(blocked, starts[members], goals, routes, int(tune[17]))
    sunk = np.minimum(beacons["parked_for"][members].astype(np.int64), int(tune[20]))
    paths = plan_paths(
        blocked,
        starts[members],
        targets,
        seed=seed,
        search_budget=int(tune[18]),
        refine_budget=int(tune[19]),
        sunk=sunk,
    )
    return None if paths is None else (members, paths)


def load_escape_kernels(tune) -> None:
    """Plan once, so that a robot's first escape does not wait for the compiler or its cache."""
    terrain = np.zeros((2, 2), np.uint8)
    cells = np.array([(0, 0), (0, 1)], np.int32)
    beacons = np.zeros(2, BEACON)
    plan_escape(terrain, distances_to(terrain > 0, (0, 1)), cells, beacons, 0, tune)


@njit(cache=True)
def _choose_targets(
    blocked: np.ndarray, starts: Cells, goals: Cells, routes: np.ndarray, horizon: int
) -> Cells:
    """A different cell for each member: as far along its route as the window and the others allow."""
    ends, lengths = starts.copy(), np.zeros(len(starts), np.int64)
    for member in range(len(starts)):
        for step in range(horizon):
            move = move_at(routes[member], step)
            row, col = ends[member, 0] + MOVES[move, 0], ends[member, 1] + MOVES[move, 1]
            inside = 0 <= row < blocked.shape[0] and 0 <= col < blocked.shape[1]
            if move == WAIT or not inside or blocked[row, col]:
                break
            ends[member, 0], ends[member, 1], lengths[member] = row, col, step + 1
        if ends[member, 0] == goals[member, 0] and ends[member, 1] == goals[member, 1]:
            lengths[member] = -1  # a true goal is handed out first
    taken, distances = np.zeros(blocked.shape, np.bool_), np.empty(blocked.shape, np.uint16)
    for _ in range(len(starts)):
        member = lengths.argmin()
        lengths[member] = UNREACHABLE
        if taken[ends[member, 0], ends[member, 1]]:
            fill_distances(blocked, np.int64(ends[member, 0]), np.int64(ends[member, 1]), distances)
            ends[member, 0], ends[member, 1] = divmod(
                np.where(taken, UNREACHABLE, distances).argmin(), blocked.shape[1]
            )
        taken[ends[member, 0], ends[member, 1]] = True
    return ends
