"""Velocities that take a base along a path, by pure pursuit, within its limits."""

import math
from typing import NamedTuple

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.driving.base import Base
from gnn_planner.driving.commands import Velocity
from gnn_planner.driving.paths import next_stop, span
from gnn_planner.traffic.strips import Points
from gnn_planner.world.frame import Pose, wrap_angle

BRAKING = 0.7  # of the acceleration limit, which leaves some for correcting
_SETTLING = 0.2  # seconds: the time constant of the last centimetres
_LOOK_AHEAD = (0.12, 0.4)  # metres at least, and seconds of driving
_SPIN = (0.15, 0.45)  # radians off course, between which a differential base goes from driving to turning
_TURN_SHARE = 0.8  # of the turn rate that a bend may use
_BEND_ENTRY = 0.25  # metres in which the turn rate must build up


class Limits(NamedTuple):
    holonomic: bool
    speed: float
    turn_rate: float
    acceleration: float
    turn_acceleration: float

    @classmethod
    def of(cls, base: Base) -> "Limits":
        rates = (base.max_speed, base.max_turn_rate, base.acceleration, base.turn_acceleration)
        return cls(base.drive == "holonomic", *map(float, rates))


@cached_njit
def speed_to_reach(final: float, distance: float, deceleration: float, reaction: float) -> float:
    """The most from which a robot that goes on for `reaction` seconds can slow to `final` in `distance`."""
    lag = deceleration * reaction
    return max(math.sqrt(lag * lag + final * final + 2 * deceleration * max(distance, 0.0)) - lag, final)


@cached_njit
def top_speed(limits: Limits, path: Points, braking: float, reaction: float) -> float:
    """At the path's start, from which the robot can slow for each bend and the next stop."""
    stop, most, along = next_stop(path), limits.speed, 0.0
    for at in range(1, stop + 1):
        along += span(path, at - 1, at)
        final = _bend_speed(limits, _curvature(path, at)) if at < stop else 0.0
        most = min(most, speed_to_reach(final, along, braking, reaction))
    return most if stop else 0.0


@cached_njit
def follow(limits: Limits, path: Points, pose: Pose, speed: float, most: float) -> tuple[float, float, float]:
    """The velocity for a robot at the path's start that is doing `speed`, and may do `most`."""
    stop, most = next_stop(path), min(most, top_speed(limits, path, BRAKING * limits.acceleration, _SETTLING))
    reach = max(
        _LOOK_AHEAD[0], _LOOK_AHEAD[1] * (speed / 2 if limits.holonomic else max(speed, limits.speed / 2))
    )
    along, bend = 0.0, 0.0  # the sharpest, before the point that it steers for
    for at in range(1, stop):
        if along < reach:
            bend = max(bend, _curvature(path, at))
        along += span(path, at - 1, at)
    x, y = _point_ahead(path, stop, reach)
    bearing = (math.atan2(y - pose.y, x - pose.x) - pose.yaw + math.pi) % math.tau - math.pi
    if limits.holonomic:
        return most * math.cos(bearing), most * math.sin(bearing), 0.0
    curvature = 2 * abs(math.sin(bearing)) / math.hypot(x - pose.x, y - pose.y)
    # What the path's own bend does not explain of the bearing is an error, which is turned out first.
    error = max(abs(bearing) - bend * reach / 2, 0.0) if speed else abs(bearing)
    driving = min(max((_SPIN[1] - error) / (_SPIN[1] - _SPIN[0]), 0.0), 1.0)
    forward = driving * min(most, limits.turn_rate / (curvature + 1e-9))
    coming = min(forward, speed + _SETTLING / 2 * limits.acceleration)
    turn = max(coming * curvature, turn_rate(limits, error) * max(1 - coming / limits.speed, 0.0))
    # Any faster, and it could not stop turning in time.
    turn = min(turn, turn_rate(limits, error) + coming * min(bend, curvature), limits.turn_rate)
    return forward, 0.0, math.copysign(turn, bearing)


@cached_njit
def turn_rate(limits: Limits, angle: float) -> float:
    """To turn on the spot by `angle`."""
    rate = speed_to_reach(0.0, abs(angle), BRAKING * limits.turn_acceleration, _SETTLING)
    return math.copysign(min(rate, limits.turn_rate), angle)


@cached_njit
def _curvature(path: Points, at: int) -> float:
    before = math.atan2(path[at, 1] - path[at - 1, 1], path[at, 0] - path[at - 1, 0])
    after = math.atan2(path[at + 1, 1] - path[at, 1], path[at + 1, 0] - path[at, 0])
    return abs((after - before + math.pi) % math.tau - math.pi) / max(span(path, at, at + 1), 0.1) + 1e-9


@cached_njit
def _bend_speed(limits: Limits, curvature: float) -> float:
    if limits.holonomic:
        return math.sqrt(BRAKING * limits.acceleration / curvature)
    return min(
        _TURN_SHARE * limits.turn_rate / curvature,
        math.sqrt(limits.turn_acceleration * _BEND_ENTRY / curvature),
    )


@cached_njit
def _point_ahead(path: Points, stop: int, distance: float) -> tuple[float, float]:
    """Past the stop, the path is taken to go straight on."""
    at = 1
    while at < stop and distance > span(path, at - 1, at):
        distance -= span(path, at - 1, at)
        at += 1
    share = distance / (span(path, at - 1, at) + 1e-12)
    x, y = path[at - 1, 0], path[at - 1, 1]
    return x + share * (path[at, 0] - x), y + share * (path[at, 1] - y)


def turn_to(limits: Limits, pose: Pose, yaw: float) -> Velocity:
    return Velocity(yaw=turn_rate(limits, wrap_angle(yaw - pose.yaw)))


def ramp(base: Base, last: Velocity, wanted: Velocity, seconds: float) -> Velocity:
    """As near `wanted` as the base's acceleration and wheels allow."""
    wanted = _limit_wheels(base, wanted)
    change = math.dist(wanted[:2], last[:2])
    share = min(base.acceleration * seconds / change, 1.0) if change else 1.0
    turn = base.turn_acceleration * seconds
    yaw = min(max(wanted.yaw, last.yaw - turn), last.yaw + turn)
    if share < 1:
        wanted = Velocity(last.x + share * (wanted.x - last.x), last.y + share * (wanted.y - last.y))
    # Speed and turn rate are ramped apart, so a wheel could pass its limit on the way.
    return _limit_wheels(base, Velocity(wanted.x, wanted.y, yaw))


def _limit_wheels(base: Base, wanted: Velocity) -> Velocity:
    """Slowed along the same curve until neither wheel is past its limit, which motors may reject outright."""
    fastest = abs(wanted.x) + abs(wanted.yaw) * base.wheel_separation / 2
    if base.drive != "differential" or fastest <= base.wheel_limit:
        return wanted
    return Velocity(*(rate * base.wheel_limit / fastest for rate in wanted))
