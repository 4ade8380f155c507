"""Notices that a robot on wheels is standing still, and says when it should try another way."""

import math

from gnn_planner.planner.noise import uniform
from gnn_planner.world.frame import Pose

# Seconds of standing
SAYS_AFTER = 8.0
_MOVED = 0.1  # metres
_DRAW = 11


class Standstill:
    def __init__(self, robot: int) -> None:
        self._robot, self._tries = robot, 0
        self._place = Pose(math.inf)
        self.since = self._tried_at = math.inf

    def update(self, pose: Pose, now: float, *, content: bool) -> None:
        """A robot is `content` if it has nowhere to go."""
        if content or math.dist(pose[:2], self._place[:2]) > _MOVED:
            self._place, self.since, self._tried_at = pose, now, now

    def has_waited(self, patience: float, now: float) -> bool:
        """Each robot waits a little longer than `patience`, and not as long as the one that it faces."""
        return now > self._tried_at + patience * (1 + uniform(0, self._robot, self._tries, _DRAW))

    def try_again(self, now: float) -> None:
        self._tried_at, self._tries = now, self._tries + 1
