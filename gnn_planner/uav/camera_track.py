"""The vehicle's recent poses, so that an image gets the pose at which it was taken."""

import bisect
from collections import deque

from gnn_planner.uav.camera import Pose3

_KEPT = 2048  # poses
_LONGEST_GAP = 0.5  # seconds between the two poses that are blended
_RESTART = 1.0  # seconds by which a clock must go back to count as restarted


class Track:
    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=_KEPT)
        self._poses: deque[Pose3] = deque(maxlen=_KEPT)

    def add(self, time: float, pose: Pose3) -> None:
        if self._times and time < self._times[-1] - _RESTART:
            self._times.clear()
            self._poses.clear()
        if not self.reaches(time):
            self._times.append(time)
            self._poses.append(pose)

    def reaches(self, time: float) -> bool:
        """Whether waiting for more poses would not change `at`."""
        return bool(self._times) and time <= self._times[-1]

    def at(self, time: float) -> Pose3 | None:
        after = bisect.bisect_left(self._times, time)
        if after == len(self._times):
            return None
        if self._times[after] == time:
            return self._poses[after]
        if after == 0 or (gap := self._times[after] - self._times[after - 1]) > _LONGEST_GAP:
            return None
        return self._poses[after - 1].blend(self._poses[after], (time - self._times[after - 1]) / gap)
