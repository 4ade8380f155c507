"""Places a robot's odometry in the map, and notices when that place can no longer be trusted. No I/O."""

import math
from collections import deque
from typing import NamedTuple

from gnn_planner.world.frame import Pose, wrap_angle
from gnn_planner.world.gridding import GivenPose

Span = tuple[float, float]  # metres and radians

_KEPT = 256  # poses, to match a late fix with
_ZERO: Span = (0.02, 0.02)  # within which odometry has just begun
_STILL: Span = (0.04, 0.04)  # within which a robot has not moved
_NOISE: Span = (0.1, 0.3)  # between two poses, on top of what the base can drive
_CORRECTION: Span = (0.5, 0.5)  # the same, where a localiser's corrections are mixed in
_HEADROOM = 1.5  # times the base's stated speeds
# Seconds
_GAP = 0.4  # between two poses, in which a driver may have restarted
_BLIND = 1.0  # the longest that a robot drives on without poses, braking included
_RELOCATING = 3.0  # for a localiser to act on an initial pose


class Bookmark(NamedTuple):
    """What a node leaves for its successor, by which that can tell whether odometry has run on unbroken."""

    start: GivenPose  # the fleet file's
    origin: GivenPose  # of the odometry, in the map
    last: GivenPose  # in the odometry's own frame
    moving: bool


class Jumps:
    """Tells a step that the base could have driven from one that it could not."""

    def __init__(self, speeds: Span, noise: Span = _NOISE) -> None:
        self._speeds, self._noise = speeds, noise

    def between(self, before: Pose, after: Pose, seconds: float) -> str:
        """The jump in words, if there is one."""
        seconds, step = min(seconds, _BLIND), _span(before, after)
        metres, radians = (
            noise + _HEADROOM * speed * seconds
            for noise, speed in zip(self._noise, self._speeds, strict=True)
        )
        return "" if _within(step, (metres, radians)) else f"jumped {step[0]:.2f} m and {step[1]:.2f} rad"


class Odometry:
    """With a `start`, odometry is counted from there. Without one, a localiser's fixes place it."""

    def __init__(self, speeds: Span, start: Pose | None, bookmark: Bookmark | None = None) -> None:
        self.lost = ""  # why no pose is given until `locate` is called
        self.origin: Pose | None = None
        self._jumps, self._start = Jumps(speeds), start
        self._earlier = bookmark if bookmark and bookmark.start == start else None
        self._poses: deque[tuple[float, Pose]] = deque(maxlen=_KEPT)  # with their stamps
        self._heard_at = self._moved_at = -math.inf
        self._rest = Pose()  # where it was at `_moved_at`

    def bookmark(self, now: float) -> Bookmark | None:
        if self._start is None or self.origin is None:
            return None
        return Bookmark(self._start, self.origin, self._rest, now - self._moved_at < _BLIND)

    def update(self, pose: Pose, stamp: float, now: float) -> Pose | None:
        """Returns the pose in the map frame, if that is known."""
        if not math.isfinite(sum(pose)):
            return None
        if not self._poses:
            self._begin(pose)
        elif self.origin and (fault := self._break_before(pose, stamp, now)):
            self.origin, self.lost = None, f"its odometry {fault}, as when the base's driver restarts"
        if not self._poses or not _within(_span(self._rest, pose), (_ZERO[0] / 2, _ZERO[1] / 2)):
            self._rest, self._moved_at = pose, now
        self._poses.append((stamp, pose))
        self._heard_at = now
        return self.origin and self.origin.compose(pose)

    def fix(self, pose: Pose, stamp: float) -> None:
        """AMCL stamps a fix like the scan it came from. Any other stamp matches the last odometry.

        AMCL believes a jump in odometry, so its fixes do not help a robot that is lost.
        """
        if (poses := self._poses) and not self.lost and math.isfinite(sum(pose)):
            then = min(poses, key=lambda entry: abs(entry[0] - stamp)) if stamp > poses[0][0] else poses[-1]
            self.origin = pose.compose(then[1].inverse())

    def locate(self, pose: Pose, now: float) -> bool:
        """Somebody says that the robot stands at `pose`. Returns False if there is no odometry yet."""
        if self._poses and (self._start or self.lost):
            self.origin, self.lost = pose.compose(self._poses[-1][1].inverse()), ""
            while len(self._poses) > 1:  # a late fix must not be matched with a pose from before a jump
                self._poses.popleft()
        return bool(self._poses)

    def _begin(self, pose: Pose) -> None:
        start, earlier = self._start, self._earlier
        if start is None or self.lost:
            return
        if earlier and self._runs_on(earlier, pose):
            self.origin = earlier.origin
        elif not _within(_span(Pose(), pose), _ZERO):
            self.lost = f"its odometry begins at ({pose.x:.2f}, {pose.y:.2f}, {pose.yaw:.2f}), not at zero"
        elif earlier and not _within(_span(start, earlier.origin.compose(earlier.last)), _STILL):
            self.lost = "its odometry has begun anew, and it was last away from its start"
        else:
            self.origin = start

    def _runs_on(self, earlier: Bookmark, pose: Pose) -> bool:
        """A robot that was moving has rolled on a little, but hardly to the very point of a new beginning."""
        if earlier.moving and math.hypot(pose.x, pose.y) > _ZERO[0]:
            return not self._jumps.between(earlier.last, pose, _BLIND)
        return _within(_span(earlier.last, pose), _STILL)

    def _break_before(self, pose: Pose, stamp: float, now: float) -> str:
        last_stamp, last = self._poses[-1]
        seconds = stamp - last_stamp if stamp > last_stamp else now - self._heard_at
        # Some drivers begin again with their compass's heading. So may a robot that was turning on its start.
        (metres, radians), (away, turned) = _span(last, pose), _span(Pose(), pose)
        was_still = self._heard_at - self._moved_at > _GAP
        moved = metres > _STILL[0] or (radians > _STILL[1] and (was_still or turned <= _ZERO[1]))
        if seconds > _GAP and away <= _ZERO[0] and moved:
            return "went back to zero"
        return self._jumps.between(last, pose, seconds)


class LocalisedStream:
    """Map-frame poses that have odometry in them, as tf's do. Only an initial pose may make them jump."""

    def __init__(self, speeds: Span) -> None:
        self.lost = ""
        self._jumps, self._located_at = Jumps(speeds, _CORRECTION), -math.inf
        self._last: tuple[Pose, float] | None = None

    def update(self, pose: Pose, stamp: float, now: float) -> Pose | None:
        last, self._last = self._last, (pose, stamp)
        watched = last and not self.lost and now > self._located_at + _RELOCATING
        if last and watched and (jump := self._jumps.between(last[0], pose, abs(stamp - last[1]))):
            self.lost = f"its pose {jump}, as when the base's driver restarts"
        # The localiser may not have acted yet, and the pose from before would be driven by.
        return None if self.lost or now < self._located_at + _RELOCATING else pose

    def locate(self, pose: Pose, now: float) -> bool:
        self.lost, self._located_at = "", now
        return True


def _span(one: Pose, other: Pose) -> Span:
    return math.dist(one[:2], other[:2]), abs(wrap_angle(one.yaw - other.yaw))


def _within(span: Span, limits: Span) -> bool:
    return span[0] <= limits[0] and span[1] <= limits[1]
