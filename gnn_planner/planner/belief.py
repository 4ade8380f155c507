"""Each robot's own map and its cost-to-go on it."""

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.cost_repair import repair_costs
from gnn_planner.world.grid import MOVES, UNREACHABLE, Cell, Cells, fill_distances
from gnn_planner.world.sensing import FREE, UNSEEN, WALL, Scans

# Terrain below SENSED_WALL is passable. Its value is a penalty: the steps it would cost to move the robot
# that is expected to be parked there.
SENSED_WALL, MAPPED_WALL = 254, 255
# Who says what of a cell, as bits. A wall that only the overhead map shows is a SENSED_WALL in the terrain.
_SAW_FREE, _SAW_WALL, _TOLD_FREE, _TOLD_WALL = 1, 2, 4, 8
_SAW, _TOLD = _SAW_FREE | _SAW_WALL, _TOLD_FREE | _TOLD_WALL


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
        self._sources: NDArray[np.uint8] | None = None  # like the terrain, once there is an overhead map
        self._news: NDArray[np.uint8] | None = None  # the overhead map that the next `absorb` takes in

    def set_overhead(self, cells: NDArray[np.uint8]) -> None:
        """FREE, WALL or UNSEEN, shape (height, width) or one such map a robot. It counts from the next scan.

        What a robot has sensed outranks it, unless the overhead map shows that cell change afterwards.
        """
        self._news = np.array(np.broadcast_to(cells, self.terrain.shape), np.uint8, order="C")
        if self._sources is None:
            self._sources = (self.terrain == SENSED_WALL) * np.uint8(_SAW_WALL)

    def absorb(self, cells: Cells, scans: Scans) -> None:
        if self._sources is not None:
            news = np.empty((0, 0, 0), np.uint8) if self._news is None else self._news
            _fuse(self.terrain, self.cost_to_go, self.nearest, self.goals, cells, scans, self._sources, news)
            self._news = None
        _absorb(self.terrain, self.cost_to_go, self.nearest, self.goals, cells, scans)

    def set_goal(self, robot: int, goal: Cell) -> None:
        self.goals[robot], self.nearest[robot] = goal, UNREACHABLE
        if self._sources is not None and self._sources[robot, goal[0], goal[1]] == _TOLD_WALL:
            self.terrain[robot, goal[0], goal[1]] = 0
        one = slice(robot, robot + 1)
        _replan_all(self.terrain[one], self.cost_to_go[one], self.goals[one])

    def keep(self, robots: NDArray[np.bool_]) -> None:
        self.goals, self.terrain = self.goals[robots], self.terrain[robots]
        self.cost_to_go, self.nearest = self.cost_to_go[robots], self.nearest[robots]
        self._sources = None if self._sources is None else self._sources[robots]
        self._news = None if self._news is None else self._news[robots]


@cached_njit(inline="always")
def is_passable(terrain: np.ndarray, row: int, col: int) -> bool:
    """`terrain` is one robot's, (height, width)."""
    return 0 <= row < terrain.shape[0] and 0 <= col < terrain.shape[1] and terrain[row, col] < SENSED_WALL


@cached_njit
def _replan(terrain: np.ndarray, cost_to_go: np.ndarray, goal: np.ndarray) -> None:
    fill_distances(terrain >= SENSED_WALL, np.int64(goal[0]), np.int64(goal[1]), cost_to_go)


@cached_njit
def _mend(
    terrain: np.ndarray, cost_to_go: np.ndarray, goal: np.ndarray, cell: np.ndarray, reach: int
) -> None:
    """`_replan`, given that no wall has changed more than `reach` from `cell`."""
    wall, row, col = np.int64(SENSED_WALL), np.int64(cell[0]), np.int64(cell[1])
    if not repair_costs(terrain, int(wall), cost_to_go, int(row), int(col), reach):
        _replan(terrain, cost_to_go, goal)


@cached_njit
def _replan_all(terrain: np.ndarray, cost_to_go: np.ndarray, goals: Cells) -> None:
    for robot in range(len(goals)):
        _replan(terrain[robot], cost_to_go[robot], goals[robot])


@cached_njit
def _absorb(
    terrain: np.ndarray, cost_to_go: np.ndarray, nearest: np.ndarray, goals: Cells, cells: Cells, scans: Scans
) -> None:
    for robot in range(len(cells)):
        own, row, col = terrain[robot], cells[robot, 0], cells[robot, 1]
        before = np.int64(cost_to_go[robot, row, col])
        if _apply_scan(own, row, col, scans[robot]):
            _mend(own, cost_to_go[robot], goals[robot], cells[robot], len(scans[robot]) // 2)
        if cost_to_go[robot, row, col] == UNREACHABLE:
            # What was sensed earlier may have gone since, so only what is in view may cut the way off.
            own[:] = np.where(own == SENSED_WALL, np.uint8(0), own)
            _apply_scan(own, row, col, scans[robot])
            _replan(own, cost_to_go[robot], goals[robot])
        to_go = np.int64(cost_to_go[robot, row, col])
        nearest[robot] = min(nearest[robot], to_go) if to_go == before else to_go


@cached_njit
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


@cached_njit
def _fuse(
    terrain: np.ndarray,
    cost_to_go: np.ndarray,
    nearest: np.ndarray,
    goals: Cells,
    cells: Cells,
    scans: Scans,
    sources: np.ndarray,
    news: np.ndarray,
) -> None:
    """`news` holds an overhead map for each robot, or is empty."""
    for robot in range(len(cells)):
        own, to_go, row, col = terrain[robot], cost_to_go[robot], cells[robot, 0], cells[robot, 1]
        before = to_go[row, col]
        changed = len(news) > 0 and _apply_overhead(own, sources[robot], news[robot], goals[robot])
        _note_scan(sources[robot], row, col, scans[robot])
        if _apply_scan(own, row, col, scans[robot]) or changed:
            _mend(own, to_go, goals[robot], cells[robot], own.size if changed else len(scans[robot]) // 2)
        if to_go[row, col] == UNREACHABLE:
            _doubt_overhead(own, to_go, sources[robot], cells[robot], goals[robot])
        if to_go[row, col] != before:
            nearest[robot] = UNREACHABLE


@cached_njit
def _apply_overhead(terrain: np.ndarray, sources: np.ndarray, overhead: np.ndarray, goal: np.ndarray) -> bool:
    """Returns whether a wall came or went."""
    changed = False
    for row in range(terrain.shape[0]):
        for col in range(terrain.shape[1]):
            unheard_of = overhead[row, col] == UNSEEN and not sources[row, col]
            if terrain[row, col] == MAPPED_WALL or (unheard_of and terrain[row, col] != SENSED_WALL):
                continue
            told = _TOLD_WALL if overhead[row, col] == WALL else _TOLD_FREE * (overhead[row, col] == FREE)
            outdated = (sources[row, col] & _TOLD) ^ told == _TOLD  # it was one and is now the other
            saw = 0 if outdated else sources[row, col] & _SAW
            sources[row, col] = saw | told
            was_wall = terrain[row, col] == SENSED_WALL
            wall = (was_wall and saw == _SAW_WALL) or (told == _TOLD_WALL and saw != _SAW_FREE)
            if wall != was_wall and not (wall and row == goal[0] and col == goal[1]):
                terrain[row, col] = SENSED_WALL if wall else 0
                changed = True
    return changed


@cached_njit
def _note_scan(sources: np.ndarray, row: int, col: int, scan: np.ndarray) -> None:
    reach = len(scan) // 2
    for r in range(max(row - reach, 0), min(row + reach + 1, sources.shape[0])):
        for c in range(max(col - reach, 0), min(col + reach + 1, sources.shape[1])):
            seen = scan[r - row + reach, c - col + reach]
            if seen != UNSEEN:
                sources[r, c] = sources[r, c] & _TOLD | (_SAW_WALL if seen == WALL else _SAW_FREE)


@cached_njit
def _doubt_overhead(
    terrain: np.ndarray, cost_to_go: np.ndarray, sources: np.ndarray, cell: np.ndarray, goal: np.ndarray
) -> None:
    """Drop the overhead walls that alone part a robot from its goal or, if there is none, all of them."""
    height, width = terrain.shape
    from_robot = np.empty_like(cost_to_go)
    _replan(terrain, from_robot, cell)
    for drop_all in (False, True):
        for row in range(height):
            for col in range(width):
                if sources[row, col] == _TOLD_WALL and (
                    drop_all or (_borders(cost_to_go, row, col) and _borders(from_robot, row, col))
                ):
                    terrain[row, col] = 0
        _replan(terrain, cost_to_go, goal)
        if cost_to_go[cell[0], cell[1]] != UNREACHABLE:
            return


@cached_njit
def _borders(distances: np.ndarray, row: int, col: int) -> bool:
    """Whether the search that gave `distances` reached a neighbour of the cell."""
    for move in range(1, 5):
        r, c = row + MOVES[move, 0], col + MOVES[move, 1]
        if 0 <= r < distances.shape[0] and 0 <= c < distances.shape[1] and distances[r, c] != UNREACHABLE:
            return True
    return False
