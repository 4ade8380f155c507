"""An escape's leader plans for the robots around it, inside a window of its own map."""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.beacon import BEACON, move_at
from gnn_planner.planner.terrain import Terrain, walls_of
from gnn_planner.search.anytime import plan_paths
from gnn_planner.world.grid import (
    LEFT,
    MOVES,
    RIGHT,
    UNREACHABLE,
    WAIT,
    Cells,
    Paths,
    distances_to,
    fill_distances,
)

MAX_MEMBERS = 16
_MEMBER_STEPS = 6  # the furthest that a member may be from the leader, by path
_HORIZON = 6  # moves along its route that each member is to get
_WINDOW_REACHES = (7, 24)  # cells; the wide window is for when the nearest place to pass is far off
_SEARCH_BUDGET, _REFINE_BUDGET = 10_000, 2_000  # in units of about a microsecond


def plan_escape(
    terrain: Terrain, cells: Cells, beacons: np.ndarray, seed: int
) -> tuple[np.ndarray, Paths] | None:
    """The members (rows of `cells`) and their paths in the window. Row 0 is the leader, whose map this is."""
    if walls_of(terrain[tuple(cells[0])]):
        return None
    for reach in _WINDOW_REACHES:
        top, left = corner = np.maximum(cells[0] - reach, 0)
        blocked = walls_of(terrain[top : cells[0, 0] + reach + 1, left : cells[0, 1] + reach + 1])
        # Walls beyond the map's edge, which the evaluator pads with, must not change the search.
        height, width = np.argwhere(~blocked).max(axis=0) + 1
        blocked, starts = np.ascontiguousarray(blocked[:height, :width]), cells - corner
        members = _choose_members(blocked, starts)
        goals, routes = beacons["goal"][members].astype(np.int32) - corner, beacons["routes"][members, 0]
        paths = plan_paths(
            blocked,
            starts[members],
            _choose_targets(blocked, starts[members], goals, routes),
            seed=seed,
            search_budget=_SEARCH_BUDGET,
            refine_budget=_REFINE_BUDGET,
            sunk=beacons["parked_for"][members].astype(np.int64),
        )
        if paths is not None:
            return members, paths
    return None


def load_escape_kernels() -> None:
    """Plan a swap, so that a robot's first escape does not wait for the compiler or its cache."""
    cells, beacons = np.array([(0, 0), (0, 1)], np.int32), np.zeros(2, BEACON)
    beacons["goal"], beacons["routes"] = cells[::-1], [[RIGHT], [LEFT]]
    plan_escape(np.zeros((2, 2), np.uint8), cells, beacons, 0)


def _choose_members(blocked: np.ndarray, starts: Cells) -> np.ndarray:
    """Nearest first, so the leader is member 0."""
    inside = np.flatnonzero(((starts >= 0) & (starts < blocked.shape)).all(axis=1))
    steps_away = distances_to(blocked, starts[0])[tuple(starts[inside].T)]
    nearest = np.argsort(steps_away, kind="stable")[:MAX_MEMBERS]
    return inside[nearest[steps_away[nearest] <= _MEMBER_STEPS]]


@cached_njit
def _choose_targets(blocked: np.ndarray, starts: Cells, goals: Cells, routes: np.ndarray) -> Cells:
    """A different cell for each member: as far along its route as the window and the others allow."""
    ends, lengths = starts.copy(), np.zeros(len(starts), np.int64)
    for member in range(len(starts)):
        for step in range(_HORIZON):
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
        member = int(lengths.argmin())
        lengths[member] = UNREACHABLE
        if taken[ends[member, 0], ends[member, 1]]:
            fill_distances(blocked, np.int64(ends[member, 0]), np.int64(ends[member, 1]), distances)
            nearest_free = np.where(taken, UNREACHABLE, distances).argmin()
            ends[member, 0], ends[member, 1] = divmod(nearest_free, blocked.shape[1])
        taken[ends[member, 0], ends[member, 1]] = True
    return ends
