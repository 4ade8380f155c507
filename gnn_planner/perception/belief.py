"""Each robot's own map and its cost-to-go on it."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gnn_planner.world.grid import UNREACHABLE, Cell, Cells, fill_distances
from gnn_planner.world.sensing import FREE, UNSEEN, WALL, Scans

# Terrain below SENSED_WALL is passable. Its value is a toll: the steps it would cost to move the robot
# that is expected to be parked there.
SENSED_WALL, MAPPED_WALL = 254, 255


class Beliefs:
    """Robots share nothing: every array has one row a robot. Unseen cells count as free."""

    def __init__(self, goals: Cells, maps: NDArray[np.bool_], *, prior_map: bool) -> None:
        self.goals = np.array(goals, np.int32, order="C")
        self.terrain = np.zeros(maps.shape, np.uint8)  # (robots, height, width)
        if prior_map:
            np.multiply(maps, np.uint8(MAPPED_WALL), out=self.terrain)
        self.cost_to_go = np.empty(maps.shape, np.uint16)
        # The least cost-to-go reached since a new goal or wall last changed it.
        self.nearest = np.full(len(goals), UNREACHABLE, np.int64)
        _replan_all(self.terrain, self.cost_to_go, self.goals)

    def absorb(self, cells: Cells, scans: Scans) -> None:
        _absorb(self.terrain, self.cost_to_go, self.nearest, self.goals, cells, scans)

    def set_goal(self, robot: int, goal: Cell) -> None:
        self.goals[robot], self.nearest[robot] = goal, UNREACHABLE
        one = slice(robot, robot + 1)
        _replan_all(self.terrain[one], self.cost_to_go[one], self.goals[one])

    def keep(self, robots: NDArray[np.bool_]) -> None:
        self.goals, self.terrain = self.goals[robots], self.terrain[robots]
        self.cost_to_go, self.nearest = self.cost_to_go[robots], self.nearest[robots]


@njit(cache=True, inline="always")
def is_passable(terrain: np.ndarray, row: int, col: int) -> bool:
    """`terrain` is one robot's, (height, width)."""
    return 0 <= row < terrain.shape[0] and 0 <= col < terrain.shape[1] and terrain[row, col] < SENSED_WALL


@njit(cache=True)
def _replan(terrain: np.ndarray, cost_to_go: np.ndarray, goal: np.ndarray) -> None:
    fill_distances(terrain >= SENSED_WALL, np.int64(goal[0]), np.int64(goal[1]), cost_to_go)


@njit(cache=True)
def _replan_all(terrain: np.ndarray, cost_to_go: np.ndarray, goals: Cells) -> None:
    for robot in range(len(goals)):
        _replan(terrain[robot], cost_to_go[robot], goals[robot])


@njit(cache=True)
def _absorb(
    terrain: np.ndarray, cost_to_go: np.ndarray, nearest: np.ndarray, goals: Cells, cells: Cells, scans: Scans
) -> None:
    for robot in range(len(cells)):
        own, row, col = terrain[robot], cells[robot, 0], cells[robot, 1]
        before = np.int64(cost_to_go[robot, row, col])
        if _apply_scan(own, row, col, scans[robot]):
            _replan(own, cost_to_go[robot], goals[robot])
        if cost_to_go[robot, row, col] == UNREACHABLE:
            # What was sensed earlier may have gone since, so only what is in view may cut the way off.
            own[:] = np.where(own == SENSED_WALL, np.uint8(0), own)
            _apply_scan(own, row, col, scans[robot])
            _replan(own, cost_to_go[robot], goals[robot])
        to_go = np.int64(cost_to_go[robot, row, col])
        nearest[robot] = min(nearest[robot], to_go) if to_go == before else to_go


@njit(cache=True)
def _apply_scan(terrain: np.ndarray, row: int, col: int, scan: np.ndarray) -> bool:
    """Returns whether a wall came or went. A mapped wall stays, whatever is seen."""
    reach = len(scan) // 2
    changed = False
    for r in range(max(row - reach, 0), min(row + reach + 1, terrain.shape[0])):
        for c in range(max(col - reach, 0), min(col + reach + 1, terrain.shape[1])):
            seen, known = scan[r - row + reach, c - col + reach], terrain[r, c]
            if known == MAPPED_WALL or seen == UNSEEN:
                continue
            if (seen == WALL) != (known == SENSED_WALL):
                terrain[r, c] = SENSED_WALL if seen == WALL else 0
                changed = True
            elif seen == FREE:
                terrain[r, c] = 0
    return changed
