"""A smooth, current pose from noisy or late ones and the robot's own commands."""

import math
from collections import deque

from gnn_planner.driving.commands import CommandLog
from gnn_planner.world.frame import Pose, wrap_angle

_DRIFT = (0.03**2, 0.2**2)  # variance a second of driving by commands alone: position, yaw
_JUMP = 0.25  # metres, past which a pose is not noise: the robot was carried or relocalised
_NOISE_GAIN = 0.05
_HISTORY = 256  # poses
_ANSWERED = (0.03, 0.1)  # metres or radians by which a pose must have changed...
_COMMANDED = (0.2, 1.5)  # ...once this much motion has been commanded


class PoseFilter:
    """A Kalman filter that measures its input's noise, so a clean pose passes almost unchanged."""

    def __init__(self, commands: CommandLog) -> None:
        self.time = -math.inf  # of the latest measurement
        self._commands = commands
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
        commanded = self._commands.motion(self.time, time) if self._history else Pose()
        if self._history and measured == self._measured == self._history[-1][1] and commanded == Pose():
            self.time = time
            self._history.append((time, measured))
            return
        pose = expected = self._history[-1][1].compose(commanded) if self._history else measured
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
            self._commands.learn(self.time, time, self._measured.locate(measured))
        if not self._history or _exceeds(_difference(measured, self._answer), _ANSWERED):
            self._answer, self._unanswered = measured, Pose()
        else:
            self._unanswered = Pose(*map(sum, zip(self._unanswered, commanded, strict=True)))
        self.time, self._measured = time, measured
        self._history.append((time, pose))

    def at(self, time: float) -> Pose:
        """Between measurements, or ahead of the last by the commands."""
        later_time, later = self._history[-1]
        if time >= later_time:
            return later.compose(self._commands.motion(later_time, time))
        for earlier_time, earlier in reversed(self._history):
            if earlier_time <= time:
                share = (time - earlier_time) / (later_time - earlier_time)
                return _shifted(earlier, _difference(later, earlier), share, share)
            later_time, later = earlier_time, earlier
        return later


def _exceeds(motion: Pose, limits: tuple[float, float]) -> bool:
    return math.hypot(motion.x, motion.y) > limits[0] or abs(motion.yaw) > limits[1]


def _difference(one: Pose, other: Pose) -> Pose:
    return Pose(one.x - other.x, one.y - other.y, wrap_angle(one.yaw - other.yaw))


def _shifted(pose: Pose, by: Pose, share: float, yaw_share: float) -> Pose:
    return Pose(pose.x + share * by.x, pose.y + share * by.y, wrap_angle(pose.yaw + yaw_share * by.yaw))
