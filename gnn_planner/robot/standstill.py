"""Notices that a robot on wheels is standing still, and says when it should try another way."""

import math

from gnn_planner.planner.noise import uniform
from gnn_planner.world.frame import Pose

LONGEST_WAIT = 30.0  # seconds, however the cause changes
_MOVED = 0.1  # metres
_DRAW = 11


class Standstill:
    def __init__(self, robot: int) -> None:
        self.since = self._tried_at = self._changed_at = math.inf
        self._robot, self._tries = robot, 0
        self._place = Pose(math.inf)
        self._cause: object = None

    def update(self, pose: Pose, cause: object, now: float, *, content: bool) -> None:
        """A `content` robot has nowhere to go. While the `cause` keeps changing, it is in a queue."""
        if content or math.dist(pose[:2], self._place[:2]) > _MOVED:
            self._place, self.since, self._tried_at, self._changed_at = pose, now, now, now
        if cause != self._cause:
            self._cause, self._changed_at = cause, now

    def has_waited(self, patience: float, now: float) -> bool:
        """Each robot waits a little longer than `patience`, and not as long as the one that it faces."""
        if now < self._tried_at + patience:
            return False
        patience *= 1 + uniform(0, self._robot, self._tries, _DRAW)
        return now > min(self._changed_at + patience, self._tried_at + LONGEST_WAIT)

    def try_again(self, now: float) -> None:
        self._tried_at, self._changed_at, self._tries = now, now, self._tries + 1
