"""The physics and sensors of the grid backend, without I/O.

The world senses for each robot and executes the moves it is given. It counts collisions and prevents none.
"""

import numpy as np

from gnn_planner.robot.signals import Observation
from gnn_planner.world.grid import MOVES, WAIT, Paths
from gnn_planner.world.scenario import Scenario
from gnn_planner.world.sensing import sense


class GridWorld:
    """Each robot has one move a step, which takes effect at once. The host says when a step ends."""

    def __init__(self, scenario: Scenario, *, scan_reach: int, max_steps: int | None = None) -> None:
        self.scenario = scenario
        self.step = 0
        self.collisions = 0
        self.missed_moves = 0  # times a robot that was waited for did not answer before the step ended
        self.unanswered = set(range(scenario.robots))
        self._absent: set[int] = set()  # missed a move and not heard from since
        self._cells = scenario.starts.copy()
        self._frames = [scenario.starts]
        self._scan_side = 2 * scan_reach + 1
        self._max_steps = max_steps or scenario.default_max_steps

    @property
    def paths(self) -> Paths:
        return np.stack(self._frames)

    @property
    def home(self) -> int:
        """How many robots were on their goals when this step began."""
        return int((self._frames[-1] == self.scenario.goals).all(axis=1).sum())

    @property
    def finished(self) -> bool:
        return self.step >= self._max_steps or self.home == self.scenario.robots

    @property
    def waiting(self) -> bool:
        """Whether an answer is still expected in this step."""
        return not self.unanswered <= self._absent

    def observe(self, robots: list[int], now: float) -> list[Observation]:
        """What each of these robots senses at this moment."""
        cells = self._cells[robots]
        scans = sense(self.scenario.blocked, self._cells, cells, self._scan_side)
        return [
            Observation(time=now, cell=(row, col), scan=scan, step=self.step)
            for (row, col), scan in zip(cells.tolist(), scans, strict=True)
        ]

    def execute(self, robot: int, step: int, move: int) -> list[int]:
        """Make a move, unless it has expired. Returns the robots that may now follow, and need a new scan."""
        self._absent.discard(robot)
        if step != self.step or robot not in self.unanswered:
            return []
        self.unanswered.remove(robot)
        if move == WAIT:
            return []
        left = self._cells[robot].copy()
        row, col = target = left + MOVES[move]
        height, width = self.scenario.blocked.shape
        if not (0 <= row < height and 0 <= col < width):
            self.collisions += 1  # with the edge of the world, beyond which there is no cell to be in
            return []
        self.collisions += bool(self.scenario.blocked[row, col] or (self._cells == target).all(axis=1).any())
        self._cells[robot] = target
        beside = np.flatnonzero(abs(self._cells - left).sum(axis=1) == 1).tolist()
        return [other for other in beside if other in self.unanswered]

    def end_step(self) -> None:
        """Robots that have not answered stay put, and are not waited for until they speak again."""
        self.missed_moves += len(self.unanswered - self._absent)
        self._absent |= self.unanswered
        self.unanswered = set(range(self.scenario.robots))
        self._frames.append(self._cells.copy())
        self.step += 1
