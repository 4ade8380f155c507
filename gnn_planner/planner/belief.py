"""Each robot's own map and its cost-to-go on it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.cost_repair import repair_costs
from gnn_planner.planner.guidance import CROWDS, derive_guidance
from gnn_planner.planner.inbox import Inbox, Links
from gnn_planner.planner.terrain import MAPPED_WALL, SENSED_WALL, apply_scan, is_passable, new_terrain
from gnn_planner.planner.weighted_search import MAX_WEIGHT, Weights, fill_costs
from gnn_planner.world.grid import (
    MOVES,
    UNREACHABLE,
    Blocked,
    Cell,
    Cells,
    ClosedMoves,
    fill_distances,
    reverse_moves,
)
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
    closed: ClosedMoves  # it has a single row while all the robots know the same; see `closed_for`
    # The row of `graphs` that each cost-to-go follows, in units of STEP. With 0 it is in plain steps.
    guided_by: NDArray[np.int64]
    graphs: Weights


@cached_njit(inline="always")
def closed_for(closed: ClosedMoves, robot: int) -> ClosedMoves:
    return closed[min(robot, len(closed) - 1)]


class Beliefs:
    """Robots share nothing. Unseen cells count as free. Others read `maps`, which they cannot write."""

    def __init__(
        self,
        goals: Cells,
        maps: Blocked,
        closed: ClosedMoves | None = None,
        *,
        prior_map: bool,
        guided: bool = False,
        floors: np.ndarray | None = None,
        guidance: Callable[[int], Weights | None] | None = None,
    ) -> None:
        """`maps` has a row for each robot. So has `closed`, or one for them all.

        Robots that are `guided` follow lanes in a crowd, once they are told to with `guide`.
        `floors` numbers the different maps from 0, and says which each robot has. By default there is one.
        `guidance` gives a floor's graphs, in place of those that its map would give.
        """
        closed = closed if prior_map and closed is not None else np.zeros((1, *maps.shape[1:]), np.uint8)
        terrain, cost_to_go = new_terrain(maps, prior_map=prior_map), np.empty(maps.shape, np.uint16)
        nearest = np.full(len(goals), UNREACHABLE, np.int64)
        self._floors = np.zeros(len(goals), np.int64) if floors is None else floors
        firsts = np.unique(self._floors, return_index=True)[1]  # a robot of each floor
        walls, shut = maps[firsts], closed[firsts % len(closed)]  # as they are now, whatever changes later
        self._guidance = guidance or (lambda floor: derive_guidance(walls[floor], shut[floor]))
        self.guided = guided
        self._first_graphs: dict[int, int] = {}  # by floor, once one is needed; 0 if it has none
        graphs = np.empty((1 + (self._floors.max() + 1) * len(CROWDS), *maps.shape[1:], 5), np.uint8)
        goals, unguided = np.array(goals, np.int32, order="C"), np.zeros(len(goals), np.int64)
        self._hold(Maps(goals, terrain, cost_to_go, nearest, closed.copy(), unguided, graphs))
        _replan_robots(self._maps, 0, len(goals))
        self.any_closed = bool(closed.any())  # False only if no robot knows of a closed move
        self._sources: NDArray[np.uint8] | None = None  # like the terrain, once there is an overhead map
        self._news: NDArray[np.uint8] | None = None  # the overhead map that the next `absorb` takes in

    def set_overhead(self, cells: NDArray[np.uint8]) -> None:
        """FREE, WALL or UNSEEN, shape (height, width) or one such map a robot. It counts from the next scan.

        What a robot has sensed outranks it, unless the overhead map shows that cell change afterwards.
        """
        self._news = np.array(np.broadcast_to(cells, self.maps.terrain.shape), np.uint8, order="C")
        if self._sources is None:
            self._sources = (self.maps.terrain == SENSED_WALL) * np.uint8(_SAW_WALL)

    def set_closed(self, closed: ClosedMoves) -> None:
        """Replace every robot's closed moves with these, (height, width), and replan at once.

        The maps change in place, so the rest of a step that is under way goes by the new ones.
        """
        maps = self._maps
        if (maps.closed != closed).any():
            maps.closed[:], maps.nearest[:] = closed, UNREACHABLE
            self.any_closed = bool(closed.any())
            _replan_robots(maps, 0, len(maps.goals))

    def see_closed(self, cells: Cells, seen: ClosedMoves) -> None:
        """Before a step, add the closed moves in a square round each robot, (robots, side, side)."""
        if len(self._maps.closed) < len(cells):
            self._hold(self._maps._replace(closed=self._maps.closed.repeat(len(cells), axis=0)))
        _see_closed(self._maps, cells, seen)
        self.any_closed = True

    def prepare_guidance(self) -> None:
        """Derive the graphs now, where a pause in the first crowd would matter."""
        for floor in set(self._floors.tolist()) if self.guided else ():
            self._first_graph(floor)

    def guide(self, robots: np.ndarray, levels: np.ndarray, cells: Cells) -> None:
        """Replan these robots' routes with these levels of guidance, from 0 for none to len(CROWDS).

        `cells` has a row for every robot.
        """
        maps = self._maps
        for robot, level in zip(robots.tolist(), levels.tolist(), strict=True):
            if first := self._first_graph(self._floors.item(robot)):
                maps.guided_by[robot] = level and first + level - 1
                _replan_robots(maps, robot, robot + 1)
                maps.nearest[robot] = maps.cost_to_go.item(robot, *cells[robot].tolist())

    def _first_graph(self, floor: int) -> int:
        if floor not in self._first_graphs:
            graphs = self._guidance(floor)
            first = self._first_graphs[floor] = 0 if graphs is None else 1 + floor * len(CROWDS)
            if graphs is not None:
                self._maps.graphs[first : first + len(CROWDS), : graphs.shape[1], : graphs.shape[2]] = graphs
        return self._first_graphs[floor]

    def is_closed(self, robot: int, cell: Cell, move: int) -> bool:
        closed = self._maps.closed
        return bool(closed.item(robot % len(closed), *cell) >> move & 1)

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
        goals, terrain, costs, nearest, closed, guided_by, graphs = self._maps
        closed = closed[robots] if len(closed) > 1 else closed
        own = goals[robots], terrain[robots], costs[robots], nearest[robots]
        self._hold(Maps(*own, closed, guided_by[robots], graphs))
        self._floors = self._floors[robots]
        self._sources = None if self._sources is None else self._sources[robots]
        self._news = None if self._news is None else self._news[robots]

    def _hold(self, maps: Maps) -> None:
        self._maps, self.maps = maps, Maps._make(array.view() for array in maps)
        for view in self.maps:
            view.setflags(write=False)


@cached_njit
def _replan(maps: Maps, robot: int) -> None:
    walls, row, col = maps.terrain[robot] >= SENSED_WALL, maps.goals[robot, 0], maps.goals[robot, 1]
    closed, costs = closed_for(maps.closed, robot), maps.cost_to_go[robot]
    if maps.guided_by[robot]:
        weights = maps.graphs[maps.guided_by[robot]]
        furthest = fill_costs(walls, closed, weights, np.int64(row), np.int64(col), costs)[-1]
        if costs.ravel()[furthest] < UNREACHABLE - MAX_WEIGHT:
            return
        maps.guided_by[robot] = 0  # the ways are too long for these finer units
    fill_distances(walls, closed, np.int64(row), np.int64(col), costs)


@cached_njit
def _mend(maps: Maps, robot: int, cell: np.ndarray, reach: int) -> None:
    """`_replan`, given that nothing has changed more than `reach` from `cell`."""
    wall, row, col = np.int64(SENSED_WALL), np.int64(cell[0]), np.int64(cell[1])
    terrain, closed, costs = maps.terrain[robot], closed_for(maps.closed, robot), maps.cost_to_go[robot]
    if maps.guided_by[robot] or not repair_costs(
        terrain, int(wall), closed, costs, int(row), int(col), reach
    ):
        _replan(maps, robot)


@cached_njit
def _replan_robots(maps: Maps, first: int, end: int) -> None:
    for robot in range(first, end):
        _replan(maps, robot)


@cached_njit
def _see_closed(maps: Maps, cells: Cells, seen: ClosedMoves) -> None:
    reach, (_, height, width) = seen.shape[1] // 2, maps.closed.shape
    for robot in range(len(cells)):
        closed, row, col, changed = maps.closed[robot], cells[robot, 0], cells[robot, 1], False
        for r in range(max(row - reach, 0), min(row + reach + 1, height)):
            for c in range(max(col - reach, 0), min(col + reach + 1, width)):
                known = closed[r, c]
                closed[r, c] |= seen[robot, r - row + reach, c - col + reach]
                changed |= closed[r, c] != known
        if changed:
            before = maps.cost_to_go[robot, row, col]
            _mend(maps, robot, cells[robot], reach)
            if maps.cost_to_go[robot, row, col] != before:
                maps.nearest[robot] = UNREACHABLE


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
                own[r, c] = min(parked + 2, _MAX_PENALTY) if parked >= 0 and not beacon.moves_on else 0


@cached_njit
def _absorb(maps: Maps, cells: Cells, scans: Scans) -> None:
    terrain, cost_to_go, nearest = maps.terrain, maps.cost_to_go, maps.nearest
    for robot in range(len(cells)):
        own, row, col = terrain[robot], cells[robot, 0], cells[robot, 1]
        before = np.int64(cost_to_go[robot, row, col])
        if apply_scan(own, row, col, scans[robot]):
            _mend(maps, robot, cells[robot], len(scans[robot]) // 2)
        if cost_to_go[robot, row, col] == UNREACHABLE and _forget_unseen(own, row, col, scans[robot]):
            _replan(maps, robot)
        to_go = np.int64(cost_to_go[robot, row, col])
        nearest[robot] = min(nearest[robot], to_go) if to_go == before else to_go


@cached_njit
def _forget_unseen(terrain: np.ndarray, row: int, col: int, scan: np.ndarray) -> bool:
    """What was sensed earlier may have gone since, so only what is in view may cut the way off.

    Returns whether a wall went.
    """
    sensed = np.count_nonzero(terrain == SENSED_WALL)
    if sensed:
        terrain[:] = np.where(terrain == SENSED_WALL, np.uint8(0), terrain)
        apply_scan(terrain, row, col, scan)
    return bool(sensed > 0 and np.count_nonzero(terrain == SENSED_WALL) < sensed)


@cached_njit
def _fuse(maps: Maps, cells: Cells, scans: Scans, sources: np.ndarray, news: np.ndarray) -> None:
    """`news` holds an overhead map for each robot, or is empty."""
    goals, terrain, cost_to_go, nearest = maps[:4]
    for robot in range(len(cells)):
        own, to_go, row, col = terrain[robot], cost_to_go[robot], cells[robot, 0], cells[robot, 1]
        before = to_go[row, col]
        changed = len(news) > 0 and _apply_overhead(own, sources[robot], news[robot], goals[robot])
        _note_scan(sources[robot], row, col, scans[robot])
        if apply_scan(own, row, col, scans[robot]) or changed:
            _mend(maps, robot, cells[robot], own.size if changed else len(scans[robot]) // 2)
        if to_go[row, col] == UNREACHABLE:
            _doubt_overhead(maps, robot, sources[robot], cells[robot])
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
def _doubt_overhead(maps: Maps, robot: int, sources: np.ndarray, cell: np.ndarray) -> None:
    """Drop the overhead walls that alone part a robot from its goal or, if there is none, all of them."""
    terrain, cost_to_go = maps.terrain[robot], maps.cost_to_go[robot]
    if not ((sources == _TOLD_WALL) & (terrain == SENSED_WALL)).any():
        return
    height, width = terrain.shape
    from_robot, backwards = np.empty_like(cost_to_go), reverse_moves(closed_for(maps.closed, robot))
    fill_distances(terrain >= SENSED_WALL, backwards, np.int64(cell[0]), np.int64(cell[1]), from_robot)
    for drop_all in (False, True):
        for row in range(height):
            for col in range(width):
                if sources[row, col] == _TOLD_WALL and (
                    drop_all or (_borders(cost_to_go, row, col) and _borders(from_robot, row, col))
                ):
                    terrain[row, col] = 0
        _replan(maps, robot)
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
