"""Robots' bodies in continuous time. A moving robot is in both cells; collisions are only counted."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.traffic.signals import Observation
from gnn_planner.world.grid import Blocked, Cell, Cells, Paths
from gnn_planner.world.sensing import FREE, ROBOT, UNSEEN, WALL

_FROM, _UNTIL, _EARLIER_UNTIL = range(3)


class SimulatedBody:
    def __init__(self, cell: Cell, move_time: float, show_time: float) -> None:
        self.cell, self.move_time, self.show_time = cell, move_time, show_time
        self.entering: Cell | None = None
        self.arrives_at = math.inf  # while it drives
        self.remaining = 0.0  # seconds of driving, while it is halted between two cells
        self.poses: deque[tuple[float, Cell, Cell | None, bool]] = deque([(-math.inf, cell, None, False)], 8)

    def note_pose(self, now: float) -> None:
        halted = self.entering is not None and self.arrives_at == math.inf
        self.poses.append((now, self.cell, self.entering, halted))


class Floor:
    """Calls come in time order. The host calls `arrive` when a body's `arrives_at` comes."""

    def __init__(
        self, blocked: Blocked, starts: Cells, move_times: Sequence[float], show_times: Sequence[float]
    ) -> None:
        self.collisions = 0
        self.bodies = [
            SimulatedBody((row, col), move_time, show_time)
            for (row, col), move_time, show_time in zip(starts.tolist(), move_times, show_times, strict=True)
        ]
        self.held: Counter[Cell] = Counter()
        self._blocked, self._starts = blocked, starts
        # When each cell's latest robot can be sensed in it, and until when the one before could.
        self._shown = np.full((*blocked.shape, 3), -np.inf)
        self._moves: list[tuple[int, Cell, Cell]] = []
        for body in self.bodies:
            self._occupy(body.cell, -math.inf)

    def command(self, robot: int, target: Cell, now: float) -> None:
        """Start a move, or resume a halted one. A body that is driving takes no command."""
        body = self.bodies[robot]
        if body.entering is None and abs(target[0] - body.cell[0]) + abs(target[1] - body.cell[1]) == 1:
            height, width = self._blocked.shape
            if not (0 <= target[0] < height and 0 <= target[1] < width) or self._blocked[target]:
                self.collisions += 1
                return
            self._occupy(target, now + body.show_time)
            body.entering, body.remaining = target, body.move_time
            body.arrives_at = now + body.move_time
            body.note_pose(now + body.show_time)  # the pose, too, reports the move as late as it may
        elif body.entering == target and body.arrives_at == math.inf:
            body.arrives_at = now + body.remaining
            body.note_pose(now)

    def arrive(self, robot: int, now: float) -> None:
        body = self.bodies[robot]
        assert body.entering is not None
        self._vacate(body.cell, now)
        self._moves.append((robot, body.cell, body.entering))
        body.cell, body.entering, body.arrives_at = body.entering, None, math.inf
        body.note_pose(now)

    def halt(self, robot: int, now: float) -> None:
        """Stop dead. A body that does not yet show in its new cell has not left its old one."""
        body = self.bodies[robot]
        if body.entering is None or body.arrives_at == math.inf:
            return
        body.remaining, body.arrives_at = body.arrives_at - now, math.inf
        if now < self._shown[body.entering][_FROM]:
            self._vacate(body.entering, self._shown[body.entering][_EARLIER_UNTIL])
            body.entering = None
            body.poses.pop()
        body.note_pose(now)

    def lift(self, robot: int, now: float) -> None:
        """Take a body off the floor."""
        self.halt(robot, now)
        body = self.bodies[robot]
        for cell in filter(None, (body.cell, body.entering)):
            self._vacate(cell, now)

    def put_down(self, robot: int, cell: Cell, now: float) -> None:
        body = self.bodies[robot]
        self.bodies[robot] = SimulatedBody(cell, body.move_time, body.show_time)
        self._occupy(cell, now)

    def observe(self, robot: int, time: float, reach: int, *, shadows: bool = False) -> Observation:
        """What a robot sensed at `time`, up to a move ago. With `shadows`, things hide what is behind."""
        for pose in reversed(self.bodies[robot].poses):
            if pose[0] <= time:
                break
        _, cell, entering, halted = pose
        scan = _scan(self._blocked, self._shown, cell[0], cell[1], reach, time, shadows)
        return Observation(time, cell, scan, entering, halted)

    def paths(self) -> Paths:
        return paths_of_moves(self._starts, self._moves)

    def _occupy(self, cell: Cell, shown_from: float) -> None:
        self.collisions += self.held[cell] > 0
        self.held[cell] += 1
        self._shown[cell] = shown_from, math.inf, self._shown[cell][_UNTIL]

    def _vacate(self, cell: Cell, now: float) -> None:
        self.held[cell] -= 1
        if not self.held[cell]:
            del self.held[cell]
            times = self._shown[cell]
            times[_UNTIL], times[_EARLIER_UNTIL] = now, min(times[_EARLIER_UNTIL], now)


def paths_of_moves(starts: Cells, moves: Iterable[tuple[int, Cell, Cell]]) -> Paths:
    """Moves (robot, from, to) in time order as synchronous steps, each as early as that order allows."""
    last_step, vacated_at, timed = [0] * len(starts), dict[Cell, int](), []
    for robot, origin, target in moves:
        step = last_step[robot] = vacated_at[origin] = max(last_step[robot] + 1, vacated_at.get(target, 0))
        timed.append((step, robot, target[0] - origin[0], target[1] - origin[1]))
    offsets = np.zeros((max(last_step) + 1, *starts.shape), np.int32)
    for step, robot, rows, cols in timed:
        offsets[step, robot] = rows, cols
    return starts + offsets.cumsum(axis=0, dtype=np.int32)


@cached_njit
def _scan(
    blocked: Blocked, shown: np.ndarray, row: int, col: int, reach: int, time: float, shadows: bool
) -> NDArray[np.uint8]:
    """`shown` is (height, width, 3); the result is (2 * reach + 1, 2 * reach + 1)."""
    scan = np.full((2 * reach + 1, 2 * reach + 1), WALL, np.uint8)
    for r in range(max(row - reach, 0), min(row + reach + 1, blocked.shape[0])):
        for c in range(max(col - reach, 0), min(col + reach + 1, blocked.shape[1])):
            if not blocked[r, c]:
                there = shown[r, c, _FROM] <= time < shown[r, c, _UNTIL] or time < shown[r, c, _EARLIER_UNTIL]
                scan[r - row + reach, c - col + reach] = ROBOT if there else FREE
    for ring in range(2, reach + 1 if shadows else 0):
        inward = (ring - 1) / ring
        for r in range(-ring, ring + 1):
            for c in range(-ring, ring + 1, 1 if abs(r) == ring else 2 * ring):
                if scan[reach + round(r * inward), reach + round(c * inward)] != FREE:
                    scan[reach + r, reach + c] = UNSEEN
    return scan
