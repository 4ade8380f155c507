"""The position loop that a real UAV's flight controller would close."""

import math
from collections.abc import Sequence

from gnn_planner.world.frame import Pose, wrap_angle

SAFE_HEIGHT = 1.0  # metres: well above the walls and the lidars' plane
_GAIN = 0.8  # per second
_MAX_SPEED, _MAX_CLIMB, _MAX_TURN_RATE = 2.0, 2.0, 0.5


def steer(pose: Pose, height: float, target: Pose, target_height: float) -> Sequence[float]:
    """Speeds forward, left and up, and the turn rate. It climbs to `SAFE_HEIGHT` first, and stays above."""
    ahead = pose.inverse().compose(target)
    climb = _limit(2 * _GAIN * (max(target_height, 1.2 * SAFE_HEIGHT) - height), _MAX_CLIMB)
    if height < SAFE_HEIGHT:
        return 0.0, 0.0, climb, 0.0
    gain = min(_GAIN, _MAX_SPEED / max(math.hypot(ahead.x, ahead.y), 1e-9))
    return gain * ahead.x, gain * ahead.y, climb, _limit(_GAIN * wrap_angle(ahead.yaw), _MAX_TURN_RATE)


def _limit(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))
