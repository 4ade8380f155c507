"""Each robot's own map and its cost-to-go on it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.cost_repair import repair_costs
from gnn_planner.planner.inbox import Inbox, Links
from gnn_planner.planner.terrain import MAPPED_WALL, SENSED_WALL, apply_scan, is_passable, new_terrain
from gnn_planner.world.grid import MOVES, UNREACHABLE, Blocked, Cell, Cells, fill_distances
from gnn_planner.world.sensing import FREE, UNSEEN, WALL, Scans

_MAX_PENALTY = 16  # steps
# Who says what of a cell, as bits. A wall that only the overhead map shows is a SENSED_WALL in the terrain.
_SAW_FREE, _SAW_WALL, _TOLD_FREE, _TOLD_WALL = 1, 2, 4, 8
_SAW, _TOLD = _SAW_FREE | _SAW_WALL, _TOLD_FREE | _TOLD_WALL


class Maps(NamedTuple):
    """One row a robot."""

    goals: Cells
    terrain: NDArray[np.uint8]
    cost_to_go: NDArray[np.uint16]
    nearest: NDArray[np.int64]  # the least cost-to-go reached since a new goal or wall last changed it


class Beliefs:
    """Robots share nothing. Unseen cells count as free. Others read `maps`, which they cannot write."""

    def __init__(self, goals: Cells, maps: Blocked, *, prior_map: bool) -> None:
        terrain, cost_to_go = new_terrain(maps, prior_map=prior_map), np.empty(maps.shape, np.uint16)
        nearest = np.full(len(goals), UNREACHABLE, np.int64)
        self._hold(Maps(np.array(goals, np.int32, order="C"), terrain, cost_to_go, nearest))
        _replan_robots(self._maps, 0, len(goals))
        self._sources: NDArray[np.uint8] | None = None  # like the terrain, once there is an overhead map
        self._news: NDArray[np.uint8] | None = None  # the overhead map that the next `absorb` takes in

    def set_overhead(self, cells: NDArray[np.uint8]) -> None:
        """FREE, WALL or UNSEEN, shape (height, width) or one such map a robot. It counts from the next scan.

        What a robot has sensed outranks it, unless the overhead map shows that cell change afterwards.
        """
        self._news = np.array(np.broadcast_to(cells, self.maps.terrain.shape), np.uint8, order="C")
        if self._sources is None:
            self._sources = (self.maps.terrain == SENSED_WALL) * np.uint8(_SAW_WALL)

    def absorb(self, cells: Cells, scans: Scans) -> None:
        if self._sources is not None:
            news = np.empty((0, 0, 0), np.uint8) if self._news is None else self._news
            _fuse(self._maps, cells, scans, self._sources, news)
            self._news = None
        _absorb(self._maps, cells, scans)

    def note_goals(self, cells: Cells, beacons: Inbox) -> None:
        """Put a penalty on each goal heard of whose owner will be there first."""
        _note_goals(self._maps.terrain, cells, beacons.records, beacons.links)

    def doubt_walls(self, doubted: Blocked) -> None:
        """These walls of the prior map become ones that robots merely remember, and may see gone."""
        terrain = self._maps.terrain
        terrain[:, doubted] = np.minimum(terrain[:, doubted], SENSED_WALL)

    def forget_obstacles(self, robot: int) -> None:
        """Keep only the walls of the prior map and of the overhead map. It counts from the next goal."""
        terrain = self._maps.terrain[robot]
        forgotten = terrain == SENSED_WALL
        if self._sources is not None:
            self._sources[robot] &= _TOLD
            forgotten &= self._sources[robot] != _TOLD_WALL
        terrain[forgotten] = 0

    def set_goal(self, robot: int, goal: Cell) -> None:
        maps = self._maps
        maps.goals[robot], maps.nearest[robot] = goal, UNREACHABLE
        if self._sources is not None and self._sources[robot, goal[0], goal[1]] == _TOLD_WALL:
            maps.terrain[robot, goal[0], goal[1]] = 0
        _replan_robots(maps, int(robot), int(robot) + 1)

    def keep(self, robots: NDArray[np.bool_]) -> None:
        self._hold(Maps._make(array[robots] for array in self._maps))
        self._sources = None if self._sources is None else self._sources[robots]
        self._news = None if self._news is None else self._news[robots]

    def _hold(self, maps: Maps) -> None:
        self._maps, self.maps = maps, Maps._make(array.view() for array in maps)
        for view in self.maps:
            view.setflags(write=False)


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
def _replan_robots(maps: Maps, first: int, end: int) -> None:
    for robot in range(first, end):
        _replan(maps.terrain[robot], maps.cost_to_go[robot], maps.goals[robot])


@cached_njit
def _note_goals(terrain: np.ndarray, cells: Cells, heard: np.ndarray, links: Links) -> None:
    for robot in range(len(cells)):
        own, row, col = terrain[robot], cells[robot, 0], cells[robot, 1]
        for sender in links[robot]:
            if sender < 0:
                break
            beacon = heard[sender]
            r, c = np.int64(beacon.goal[0]), np.int64(beacon.goal[1])
            if is_passable(own, r, c):
                # Moving a parked robot costs it all the time it has been parked, and two steps more.
                parked = abs(r - row) + abs(c - col) + np.int64(beacon.parked_for) - np.int64(beacon.to_go)
                own[r, c] = min(parked + 2, _MAX_PENALTY) if parked >= 0 else 0


@cached_njit
def _absorb(maps: Maps, cells: Cells, scans: Scans) -> None:
    goals, terrain, cost_to_go, nearest = maps
    for robot in range(len(cells)):
        own, row, col = terrain[robot], cells[robot, 0], cells[robot, 1]
        before = np.int64(cost_to_go[robot, row, col])
        if apply_scan(own, row, col, scans[robot]):
            _mend(own, cost_to_go[robot], goals[robot], cells[robot], len(scans[robot]) // 2)
        if cost_to_go[robot, row, col] == UNREACHABLE:
            # What was sensed earlier may have gone since, so only what is in view may cut the way off.
            own[:] = np.where(own == SENSED_WALL, np.uint8(0), own)
            apply_scan(own, row, col, scans[robot])
            _replan(own, cost_to_go[robot], goals[robot])
        to_go = np.int64(cost_to_go[robot, row, col])
        nearest[robot] = min(nearest[robot], to_go) if to_go == before else to_go


@cached_njit
def _fuse(maps: Maps, cells: Cells, scans: Scans, sources: np.ndarray, news: np.ndarray) -> None:
    """`news` holds an overhead map for each robot, or is empty."""
    goals, terrain, cost_to_go, nearest = maps
    for robot in range(len(cells)):
        own, to_go, row, col = terrain[robot], cost_to_go[robot], cells[robot, 0], cells[robot, 1]
        before = to_go[row, col]
        changed = len(news) > 0 and _apply_overhead(own, sources[robot], news[robot], goals[robot])
        _note_scan(sources[robot], row, col, scans[robot])
        if apply_scan(own, row, col, scans[robot]) or changed:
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
