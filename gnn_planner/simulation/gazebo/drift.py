"""One robot's localisation error. Like AMCL's, it changes slowly, and only as the robot travels."""

import math

import numpy as np

from gnn_planner.world.frame import Pose, wrap_angle

_WAVES = 12  # on each axis; their sum is smooth, and close to Gaussian
_WAVELENGTHS = (5.0, 25.0)  # metres of travel
_TURN = 0.3  # metres of travel that a radian of turning counts as
_YAW = 0.5  # radians of error for each metre of it
_WHITE = 0.05  # of the drift's standard deviation


class Drift:
    def __init__(self, deviation: float, rng: np.random.Generator) -> None:
        """`deviation` is the standard deviation on each axis, in metres."""
        self._deviations, self._rng = deviation * np.array([1, 1, _YAW]), rng
        self._wavenumbers = math.tau / rng.uniform(*_WAVELENGTHS, (3, _WAVES))
        self._phases = rng.uniform(0, math.tau, (3, _WAVES))
        self._last: Pose | None = None

    def estimate(self, truth: Pose) -> Pose:
        """Where the localiser says that the robot is."""
        last, self._last = self._last or truth, truth
        travel = math.dist(last[:2], truth[:2]) + _TURN * abs(wrap_angle(truth.yaw - last.yaw))
        self._phases += self._wavenumbers * travel
        drift = np.cos(self._phases).sum(axis=1) * math.sqrt(2 / _WAVES)
        x, y, yaw = (self._deviations * (drift + self._rng.normal(0, _WHITE, 3))).tolist()
        return Pose(truth.x + x, truth.y + y, wrap_angle(truth.yaw + yaw))
