"""Velocities that take a base along a lane or to a point, within its limits and short of obstacles."""

import math

import numpy as np

from gnn_planner.driving.base import Base
from gnn_planner.driving.pose_filter import Velocity
from gnn_planner.world.frame import Pose, wrap_angle

_BRAKING = 0.6  # of the acceleration limit, which leaves some for correcting
_GAIN, _TURN_GAIN = 3.5, 5.0  # per second, near the end
_LOOK_AHEAD = 0.2  # metres, over which a robot beside its lane steers back to it
_DRIVE_WITHIN = 0.35  # radians from the wanted heading; farther off, a differential base turns on the spot
_AT_REST = 0.015  # metres from where it should be
_CLEARANCE = 0.03  # metres kept ahead of the body


def follow_lane(base: Base, pose: Pose, end: Pose, speed: float) -> Velocity:
    """Along the line through `end` in the direction of its yaw, to stop there."""
    local = end.inverse().compose(pose)
    if base.drive == "holonomic":
        return _slide(pose, end, _approach(base, -local.x, speed), _approach(base, -local.y, speed), speed)
    error = wrap_angle(-math.atan2(local.y, _LOOK_AHEAD) - local.yaw)
    return _drive(base, error, _approach(base, -local.x, speed))


def settle(base: Base, pose: Pose, point: Pose, near_enough: float) -> Velocity:
    """To a point, forwards or backwards. A differential base does not turn for less than `near_enough`."""
    local = pose.inverse().compose(point)
    if base.drive == "holonomic":
        ahead, left = (_approach(base, distance, base.max_speed) for distance in local[:2])
        return _slide(pose, pose, ahead, left, base.max_speed)
    error = 0.0 if abs(local.y) <= near_enough else math.remainder(math.atan2(local.y, local.x), math.pi)
    return _drive(base, error, _approach(base, local.x, base.max_speed))


def keep_clear(base: Base, pose: Pose, wanted: Velocity, points: np.ndarray, radii: np.ndarray) -> Velocity:
    """Slowed so as to stop before the robot's centre is within `radii` (count,) of `points` (count, 2)."""
    speed = math.hypot(wanted.x, wanted.y)
    if not speed:
        return wanted
    heading = pose.yaw + math.atan2(wanted.y, wanted.x)
    cos, sin = math.cos(heading), math.sin(heading)
    ahead, aside = ((points - pose[:2]) @ ((cos, -sin), (sin, cos))).T
    near = (ahead > 0) & (abs(aside) < radii)
    room = (ahead[near] - np.sqrt(radii[near] ** 2 - aside[near] ** 2)).min(initial=math.inf)
    share = _approach(base, max(room - _CLEARANCE, 0.0), speed) / speed
    return Velocity(share * wanted.x, share * wanted.y, wanted.yaw)


def ramp(base: Base, last: Velocity, wanted: Velocity, seconds: float) -> Velocity:
    """As near `wanted` as the base's acceleration allows."""
    change = math.dist(wanted[:2], last[:2])
    share = min(base.acceleration * seconds / change, 1.0) if change else 1.0
    turn = base.turn_acceleration * seconds
    yaw = min(max(wanted.yaw, last.yaw - turn), last.yaw + turn)
    return Velocity(last.x + share * (wanted.x - last.x), last.y + share * (wanted.y - last.y), yaw)


def limit_wheels(base: Base, wanted: Velocity) -> Velocity:
    """Slowed along the same curve until neither wheel is past its limit, which motors may reject outright."""
    fastest = abs(wanted.x) + abs(wanted.yaw) * base.wheel_separation / 2
    if base.drive != "differential" or fastest <= base.wheel_limit:
        return wanted
    return Velocity(*(rate * base.wheel_limit / fastest for rate in wanted))


def _approach(base: Base, distance: float, limit: float) -> float:
    return _slow_down(distance, _GAIN, base.acceleration, limit) if abs(distance) > _AT_REST else 0.0


def _slow_down(remaining: float, gain: float, acceleration: float, limit: float) -> float:
    braking = math.sqrt(2 * _BRAKING * acceleration * abs(remaining))
    return math.copysign(min(gain * abs(remaining), braking, limit), remaining)


def _drive(base: Base, heading_error: float, speed: float) -> Velocity:
    if not speed and abs(heading_error) < _DRIVE_WITHIN / 2:
        return Velocity()
    turn = _slow_down(heading_error, _TURN_GAIN, base.turn_acceleration, base.max_turn_rate)
    return Velocity(speed if abs(heading_error) < _DRIVE_WITHIN else 0.0, 0.0, turn)


def _slide(pose: Pose, axes: Pose, x: float, y: float, limit: float) -> Velocity:
    """A velocity given along the x and y of `axes`, in the robot's frame."""
    share = limit / max(math.hypot(x, y), limit)
    return Velocity(*Pose(yaw=axes.yaw - pose.yaw).compose(Pose(share * x, share * y))[:2])
