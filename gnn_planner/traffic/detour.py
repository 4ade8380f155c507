"""Routes round robots that are sensed but not heard: dead ones, cut-off ones, and those of another fleet.

A silent robot grants nothing, so the cells beside it, its shadow, can be entered only from a side with right
of way. The planner knows no one-way cells. It is shown the shadow as walls, and where the only route leads
through one, it is sent to the right side first.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.terrain import apply_scan, new_terrain, walls_of
from gnn_planner.traffic.claims import RIGHT_OF_WAY, SIDES, beside
from gnn_planner.traffic.signals import Observation
from gnn_planner.world.grid import MOVES, Blocked, Cell, Cells
from gnn_planner.world.sensing import FREE, UNSEEN

_RETRY_STEPS = 20  # without a route, after which silent robots that are out of sight may have gone
_SHUT = 0xFF
# By the silent robot's side of a cell: a bit for each side from which the cell cannot be entered.
_BARRED = {silent: sum(1 << own for own in SIDES if (own, silent) not in RIGHT_OF_WAY) for silent in SIDES}


class Detour:
    def __init__(self, blocked: Blocked, *, prior_map: bool, silence: float) -> None:
        self.silent: set[Cell] = set()
        self.cut_off_for = 0  # steps
        # Not the planner's own terrain, in which the cells that `steer` has closed are walls too.
        self._terrain = new_terrain(blocked, prior_map=prior_map)
        self._learns_walls, self._silence = not prior_map, silence
        self._unheard_since: dict[Cell, float] = {}

    def survey(
        self, seen: Observation, unheard: Collection[Cell], heard: Collection[Cell], now: float
    ) -> None:
        """`unheard` are cells in radio range that show a robot; `heard` are those that peers speak for."""
        self._unheard_since = {cell: self._unheard_since.get(cell, now) for cell in unheard}
        reach, (row, col) = len(seen.scan) // 2, seen.cell
        retry = self.cut_off_for % _RETRY_STEPS == _RETRY_STEPS - 1
        for cell in list(self.silent):
            r, c = cell[0] - row + reach, cell[1] - col + reach
            shown = seen.scan[r, c] if 0 <= r <= 2 * reach and 0 <= c <= 2 * reach else UNSEEN
            if cell in heard or shown == FREE or (shown == UNSEEN and retry):
                self.silent.remove(cell)
        self.silent.update(cell for cell, since in self._unheard_since.items() if now - since > self._silence)
        if self._learns_walls:
            apply_scan(self._terrain, row, col, seen.scan)

    def steer(self, cell: Cell, goal: Cell) -> tuple[Cell, Collection[Cell]]:
        """Once a step: the cell for the planner to make for, and the cells to show it as walls."""
        if not self.silent:
            self.cut_off_for = 0
            return goal, ()
        height, width = self._terrain.shape
        shadow: dict[Cell, int] = {}
        for silent in self.silent:
            for side in SIDES:
                row, col = near = beside(silent, (side + 1) % 4 + 1)  # `silent` is on its `side`
                if 0 <= row < height and 0 <= col < width:
                    shadow[near] = shadow.get(near, 0) | _BARRED[side]
        closed = shadow.keys() | self.silent
        route = self._route(cell, goal, dict.fromkeys(closed, _SHUT))
        route = route or self._route(cell, goal, shadow | dict.fromkeys(self.silent, _SHUT))
        self.cut_off_for = 0 if route else self.cut_off_for + 1
        if not route:
            return cell, closed  # park, and make way for others
        if len(route) > 1:
            closed.discard(route[1])
        return next((route[at - 1] for at in range(2, len(route)) if route[at] in shadow), goal), closed

    def _route(self, start: Cell, goal: Cell, barred_cells: dict[Cell, int]) -> list[Cell]:
        barred = walls_of(self._terrain) * np.uint8(_SHUT)
        for cell, sides in barred_cells.items():
            barred[cell] |= sides
        return [(row, col) for row, col in _shortest_route(barred, *start, *goal).tolist()]


@cached_njit
def _shortest_route(barred: NDArray[np.uint8], row: int, col: int, goal_row: int, goal_col: int) -> Cells:
    """Start to goal, (cells, 2), or empty. `barred` (height, width) has a bit for each closed side."""
    height, width = barred.shape
    onward = np.full((height, width), -1, np.int8)  # the move towards the goal
    onward[goal_row, goal_col] = 0
    queue = [(goal_row, goal_col)]
    head = 0
    while head < len(queue) and onward[row, col] < 0:
        to_row, to_col = queue[head]
        head += 1
        for side in range(1, 5):
            r, c = to_row + MOVES[side, 0], to_col + MOVES[side, 1]
            if (
                0 <= r < height
                and 0 <= c < width
                and onward[r, c] < 0
                and not barred[to_row, to_col] >> side & 1
            ):
                onward[r, c] = (side + 1) % 4 + 1
                queue.append((r, c))
    route = np.empty((len(queue), 2), np.int32)
    length = 0
    while onward[row, col] >= 0:
        route[length, 0], route[length, 1] = row, col
        length += 1
        move = onward[row, col]
        if move == 0:
            break
        row, col = row + MOVES[move, 0], col + MOVES[move, 1]
    return route[:length]
