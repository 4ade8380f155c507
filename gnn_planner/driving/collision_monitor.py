"""The fastest that a robot may drive, by its lidar alone. docs/safety.md has the argument.

The path and the returns are placed by the same pose, so an error in that pose cancels.
"""

import math
from typing import NamedTuple

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.driving.follower import speed_to_reach
from gnn_planner.driving.paths import span
from gnn_planner.driving.returns import BODY, CORNER, KIND, MOVER, TEAMMATE, TURRET, Returns, X, Y
from gnn_planner.driving.sweep import Sweep
from gnn_planner.traffic.strips import Points
from gnn_planner.world.frame import Pose

MARGIN = 0.02  # metres kept from any return
_MOVER_MARGIN = 0.02  # and more from one that may move
_SWEEP_AGE = 0.3  # seconds for which something that comes the other way may have gone unseen
_PASSING = (0.3, 6.0)  # metres a second past a return, and more for each metre to spare
_CORNER_SPEED = 0.25  # metres a second, below which a blind corner slows no robot
_REJOINING = 0.3  # metres in which a robot beside its path is back on it
_HALF_VIEW = 0.6  # radians to each side of the way ahead, in which the lidar must see
_BLIND_SPOT = math.radians(10)


class Brakes(NamedTuple):
    radius: float
    deceleration: float
    reaction: float  # seconds for which a command may hold, once the base acts on it


class Verdict(NamedTuple):
    speed: float
    nearest: int  # the return that limits it, or -1
    obstructed: bool  # something stands on the path, however far ahead


@cached_njit
def check_way(
    brakes: Brakes, returns: Returns, path: Points, pose: Pose, course: float, x: float, y: float
) -> Verdict:
    """`pose` is where the robot will be as this command acts, going along `course`. It is now at x and y."""
    way, along = path.copy(), np.zeros(len(path))
    for at in range(len(path)):
        along[at] = along[at - 1] + span(path, at - 1, at) if at else 0.0
        share = max(1 - along[at] / _REJOINING, 0.0)
        way[at, 0] += share * (pose.x - path[0, 0])
        way[at, 1] += share * (pose.y - path[0, 1])
    radius, deceleration, reaction = brakes
    most, nearest, obstructed = np.inf, -1, False
    low_x, high_x, low_y, high_y = way[:, 0].min(), way[:, 0].max(), way[:, 1].min(), way[:, 1].max()
    for at in range(len(returns)):
        p_x, p_y, kind = returns[at, X], returns[at, Y], returns[at, KIND]
        kept, speed = radius + returns[at, BODY] + MARGIN, np.inf
        if kind in (MOVER, TURRET, CORNER):
            room = _own_half(way, along, x, y, p_x, p_y, kept + _MOVER_MARGIN)
            speed = speed_to_reach(0.0, room, deceleration, reaction + _SWEEP_AGE)
            speed = max(speed, _CORNER_SPEED) if kind == CORNER else speed
        reach = kept + 0.2
        if kind != CORNER and low_x - reach < p_x < high_x + reach and low_y - reach < p_y < high_y + reach:
            kept = min(kept, math.hypot(p_x - pose.x, p_y - pose.y) - 0.003)  # so that it can leave
            distance, spare = _meet(way, along, p_x, p_y, kept)
            obstructed |= spare < 0 and kind != TEAMMATE
            passing = _PASSING[0] + _PASSING[1] * spare if spare >= 0 else 0.0
            speed = min(speed, speed_to_reach(passing, distance, deceleration, reaction))
            # It sets off along its course, even where the path bends away.
            ahead = (p_x - pose.x) * math.cos(course) + (p_y - pose.y) * math.sin(course)
            inside = kept**2 - (p_x - pose.x) ** 2 - (p_y - pose.y) ** 2 + ahead**2
            if ahead > 0 and inside > 0:
                speed = min(speed, (ahead - math.sqrt(inside)) / (2 * reaction))
        if speed < most:
            most, nearest = speed, at
    return Verdict(most, nearest, obstructed)


@cached_njit
def _meet(way: Points, along: np.ndarray, x: float, y: float, kept: float) -> tuple[float, float]:
    """How far along the way it comes within `kept` of a point, or else nearest; and the room to spare."""
    where, least = 0.0, np.inf
    for at in range(len(way) - 1):
        length = span(way, at, at + 1) + 1e-12
        d_x, d_y = x - way[at, 0], y - way[at, 1]
        ahead = (d_x * (way[at + 1, 0] - way[at, 0]) + d_y * (way[at + 1, 1] - way[at, 1])) / length
        aside = d_x * d_x + d_y * d_y - ahead * ahead
        nearest = min(max(ahead, 0.0), length)
        squared = aside + (ahead - nearest) ** 2
        if squared < kept * kept:
            return along[at] + max(ahead - math.sqrt(kept * kept - aside), 0.0), -1.0
        if squared < least and (at or ahead > 0):
            where, least = along[at] + nearest, squared
    return where, math.sqrt(least) - kept


@cached_njit
def _own_half(
    way: Points, along: np.ndarray, x: float, y: float, p_x: float, p_y: float, kept: float
) -> float:
    """How far the way stays in the robot's half of the gap to a point, as in a buffered Voronoi cell."""
    distance = math.hypot(p_x - x, p_y - y) + 1e-9
    u, v, half = (p_x - x) / distance, (p_y - y) / distance, max(distance - kept, 0.0) / 2
    before = (way[0, 0] - x) * u + (way[0, 1] - y) * v
    for at in range(1, len(way)):
        nearer = (way[at, 0] - x) * u + (way[at, 1] - y) * v
        if nearer > max(half, before):
            return along[at - 1] + (along[at] - along[at - 1]) * max(half - before, 0.0) / (nearer - before)
        before = nearer
    return np.inf


@cached_njit
def sees_towards(sweep: Sweep, bearing: float) -> bool:
    """Whether the lidar has no blind sector about a bearing in the base's frame."""
    step, count = abs(sweep.angle_increment), len(sweep.ranges)
    middle, unknown = round((bearing - sweep.angle_min) / sweep.angle_increment), 0
    for ray in range(middle - int(_HALF_VIEW / step), middle + int(_HALF_VIEW / step) + 1):
        unknown = unknown + 1 if np.isnan(sweep.ranges[ray % count]) else 0
        if unknown * step > _BLIND_SPOT:
            return False
    return True
