"""A smooth, current pose from noisy or late ones and the robot's own commands."""

import math
from collections import deque
from typing import NamedTuple

from gnn_planner.world.frame import Pose, wrap_angle

_DRIFT = (0.03**2, 0.2**2)  # variance a second of driving by commands alone: position, yaw
_JUMP = 0.25  # metres, past which a pose is not noise: the robot was carried or relocalised
_NOISE_GAIN = 0.05
_HISTORY = 256  # poses
_ANSWERED = (0.03, 0.1)  # metres or radians by which a pose must have changed...
_COMMANDED = (0.15, 1.5)  # ...once this much motion has been commanded


class Velocity(NamedTuple):
    """In the robot's frame: x ahead and y to the left. Metres and radians a second."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0


class PoseFilter:
    """A Kalman filter that measures its input's noise, so a clean pose passes almost unchanged."""

    def __init__(self) -> None:
        self.time = -math.inf  # of the latest measurement
        self.velocity = Velocity()  # the latest command
        self.lapses_at = math.inf  # when the base is stopped, if no other command follows
        self._history: deque[tuple[float, Pose]] = deque(maxlen=_HISTORY)
        self._measured = self._answer = Pose()  # the latest measurement, and the last that showed motion
        self._unanswered = Pose()  # the motion commanded since then
        self._noise, self._doubt = [0.01**2, 0.01**2], [1.0, 1.0]  # variances: position, yaw

    @property
    def frozen(self) -> bool:
        """Whether poses keep coming but ignore the commands, as when a tracker repeats its last one."""
        return _exceeds(self._unanswered, _COMMANDED)

    def forgive(self) -> None:
        self._unanswered = Pose()

    def correct(self, measured: Pose, time: float) -> None:
        if time <= self.time or not math.isfinite(sum(measured)):
            return
        pose = expected = self.at(time) if self._history else measured
        if not self._history or math.dist(expected[:2], measured[:2]) > _JUMP:
            pose, self._doubt = measured, [1.0, 1.0]
            self._history.clear()
        else:
            last, seconds = self._history[-1][1], time - self.time
            error = _difference(measured, expected)
            # The change since the last measurement that the commands do not explain is two noises.
            jitter = _difference(error, _difference(self._measured, last))
            gains = []
            for axis, square in enumerate(((jitter.x**2 + jitter.y**2) / 4, jitter.yaw**2 / 2)):
                self._noise[axis] += _NOISE_GAIN * (square - self._noise[axis])
                doubt = self._doubt[axis] + _DRIFT[axis] * seconds
                gains.append(doubt / (doubt + self._noise[axis]))
                self._doubt[axis] = doubt * (1 - gains[axis])
            pose = _shifted(expected, error, *gains)
        if not self._history or _exceeds(_difference(measured, self._answer), _ANSWERED):
            self._answer, self._unanswered = measured, Pose()
        else:
            moved = zip(self._unanswered, self.velocity, strict=True)
            self._unanswered = Pose(*(sum_ + rate * self._driven(self.time, time) for sum_, rate in moved))
        self.time, self._measured = time, measured
        self._history.append((time, pose))

    def at(self, time: float) -> Pose:
        """Between measurements, or ahead of the last by the latest command."""
        later_time, later = self._history[-1]
        if time >= later_time:
            return later.compose(Pose(*(rate * self._driven(later_time, time) for rate in self.velocity)))
        for earlier_time, earlier in reversed(self._history):
            if earlier_time <= time:
                share = (time - earlier_time) / (later_time - earlier_time)
                return _shifted(earlier, _difference(later, earlier), share, share)
            later_time, later = earlier_time, earlier
        return later

    def _driven(self, since: float, until: float) -> float:
        """The seconds in which the latest command held."""
        return max(min(until, self.lapses_at) - since, 0.0)


def _exceeds(motion: Pose, limits: tuple[float, float]) -> bool:
    return math.hypot(motion.x, motion.y) > limits[0] or abs(motion.yaw) > limits[1]


def _difference(one: Pose, other: Pose) -> Pose:
    return Pose(one.x - other.x, one.y - other.y, wrap_angle(one.yaw - other.yaw))


def _shifted(pose: Pose, by: Pose, share: float, yaw_share: float) -> Pose:
    return Pose(pose.x + share * by.x, pose.y + share * by.y, wrap_angle(pose.yaw + yaw_share * by.yaw))
