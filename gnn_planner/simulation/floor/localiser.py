"""Fixes as AMCL gives them: only after some motion, each with an error that is much like the last one's."""

import math
import random

from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.world.frame import Pose, wrap_angle

_UPDATE = (0.25, 0.2)  # metres or radians of odometry between fixes, as in Nav2
_MEMORY = 0.9  # the correlation of one fix's error with the next one's
_WORST = 2.5  # standard deviations on an axis
_SHRINK = 0.8  # of the first spread, at each fix


class Localiser:
    def __init__(self, faults: Faults, rng: random.Random) -> None:
        self._sigma, self._doubt, self._rng = faults.pose_error, faults.first_spread, rng
        self._error = [rng.gauss(0, 1) for _ in range(3)]  # in standard deviations
        self._fixed_at: Pose | None = None

    def is_due(self, odometry: Pose) -> bool:
        if (last := self._fixed_at) is None:
            return True
        moved = math.hypot(odometry.x - last.x, odometry.y - last.y)
        return moved >= _UPDATE[0] or abs(wrap_angle(odometry.yaw - last.yaw)) >= _UPDATE[1]

    def fix(self, truth: Pose, odometry: Pose) -> tuple[Pose, tuple[float, float]]:
        """Where the odometry's frame seems to lie in the map, and the stated deviations in m and rad."""
        fresh = math.sqrt(1 - _MEMORY**2)
        self._error = [_MEMORY * error + self._rng.gauss(0, fresh) for error in self._error]
        x, y, yaw = (self._sigma * min(max(error, -_WORST), _WORST) for error in self._error)
        spread, self._fixed_at = self._sigma + self._doubt, odometry
        self._doubt *= _SHRINK
        seen = Pose(truth.x + x, truth.y + y, truth.yaw + yaw / 2)
        return seen.compose(odometry.inverse()), (spread, spread / 2)
