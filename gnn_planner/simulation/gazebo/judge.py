"""What truly happened in a Gazebo run, from true poses and the bumpers. Times are simulated seconds."""

import math
from collections import Counter

from gnn_planner.simulation.floor.bodies import paths_of_moves
from gnn_planner.simulation.gazebo.rover import RADIUS
from gnn_planner.simulation.scoreboard import Scoreboard
from gnn_planner.world.frame import Pose
from gnn_planner.world.grid import Cell, Paths
from gnn_planner.world.scenario import Scenario

_ENTERED = 0.45  # cells from the centre: a robot on the line between two cells stays in the one it was in
_ONE_CONTACT = 1.0  # seconds without touching that end a contact
_TOUCHING = 2 * RADIUS + 0.06  # metres between centres, allowing for poses a message old


class Judge(Scoreboard):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._frame = scenario.frame
        self.time = 0.0
        self.poses = [self._frame.centre(cell) for cell in self.cells]
        self.contacts: Counter[str] = Counter()  # with a "robot" or an "obstacle"
        self.moved_at = 0.0  # when a robot last entered a cell
        self._centres = list(self.poses)
        self._moves: list[tuple[float, int, Cell, Cell]] = []
        self._touched_at: dict[tuple[int, ...], float] = {}

    @property
    def paths(self) -> Paths:
        return paths_of_moves(self.scenario.starts, (move[1:] for move in sorted(self._moves)))

    def set_goal(self, robot: int, goal: Cell) -> bool:
        if changed := super().set_goal(robot, goal):
            self.moved_at = self.time
        return changed

    def see(self, robot: int, time: float, pose: Pose) -> None:
        self.time, self.poses[robot] = max(time, self.time), pose
        if math.dist(pose[:2], self._centres[robot][:2]) < self._frame.cell_size / 2:
            return
        cell = self._frame.cell_at(pose.x, pose.y)
        centre = self._frame.centre(cell)
        offset = centre.inverse().compose(pose)
        if cell != self.cells[robot] and max(map(abs, offset[:2])) < _ENTERED * self._frame.cell_size:
            self._moves.append((time, robot, self.cells[robot], cell))
            self.cells[robot], self._centres[robot], self.moved_at = cell, centre, time

    def bump(self, robot: int) -> tuple[int, ...]:
        """Take a bumper's message. If a contact has begun, returns who is in it: one robot or two."""
        gaps = [math.dist(pose[:2], self.poses[robot][:2]) for pose in self.poses]
        gaps[robot] = math.inf
        parties = tuple(sorted({robot, gaps.index(min(gaps))})) if min(gaps) < _TOUCHING else (robot,)
        began = self.time > self._touched_at.get(parties, -math.inf) + _ONE_CONTACT
        self._touched_at[parties] = self.time
        if not began:
            return ()
        self.contacts["robot" if len(parties) > 1 else "obstacle"] += 1
        self.collisions += 1
        return parties
