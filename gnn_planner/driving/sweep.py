"""A lidar's ranges, with each driver's way of saying "nothing there" and "no idea" made one."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit

if TYPE_CHECKING:
    from gnn_planner.driving.base import Base

NO_RETURNS = ("inf", "zero", "nan")
_ZERO, _NAN = NO_RETURNS.index("zero"), NO_RETURNS.index("nan")
_DROPOUT = math.radians(2.5)  # narrower than a turret 1.2 m away, so it cannot hide one
_FARTHEST = 100.0  # metres; some drivers give infinity as their range_max
# Seconds
_SHORTEST_SWEEP = 1e-3
_SHORTEST_PERIOD, _LONGEST_PERIOD = 0.01, 1.0


class Sweep(NamedTuple):
    """The fields of a LaserScan."""

    ranges: NDArray[np.floating]
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float


def clean_sweep(sweep: Sweep, base: "Base") -> Sweep | None:
    """A full circle, in which `range_max` means clear that far and NaN means unknown. None if unusable.

    The rays keep the order in which they were taken, and those that the sweep lacks come last. Angles are
    from the base's nose, but ranges are still from the lidar.
    """
    given, first, step, near, far = sweep
    near, far = float(near) if near > 0 else 0.0, float(min(far, _FARTHEST))
    if len(given) < 2 or not (1e-4 < abs(step) < 1 and math.isfinite(first) and near < far):
        return None
    first, step = float(first), float(step)
    ranges = np.empty(round(math.tau / abs(step)))
    no_return, blind = NO_RETURNS.index(base.lidar_no_return), np.array(base.lidar_blind, np.float64)
    # A copy, so that the kernel compiles for one kind of array.
    if not _fill_circle(ranges, np.array(given, np.float64), first, step, near, far, no_return, blind):
        return None
    sign = -1.0 if base.lidar_upside_down else 1.0
    return Sweep(ranges, base.lidar_yaw + sign * first, sign * step, near, far)


def sweep_duration(time_increment: float, scan_time: float, rays: int) -> float:
    """The seconds that the rays took. An increment of 0 says that they were all taken at once."""
    period = scan_time if _SHORTEST_PERIOD <= scan_time <= _LONGEST_PERIOD else 0.0
    duration = abs(time_increment) * rays
    longest = 2 * period or _LONGEST_PERIOD  # a motor may run well below its nominal speed
    return duration if duration == 0 or _SHORTEST_SWEEP <= duration <= longest else period


@cached_njit
def _fill_circle(
    ranges: NDArray[np.float64],
    given: NDArray[np.float64],
    first: float,
    step: float,
    near: float,
    far: float,
    no_return: int,
    blind: NDArray[np.float64],
) -> bool:
    """Returns whether anything is known. Angles are the lidar's own."""
    count, rays = len(ranges), min(len(given), len(ranges))
    ranges[rays:] = far if no_return == _NAN and _is_trimmed(first, step, rays) else np.nan
    earliest = latest = -1  # of the valid rays
    for ray in range(rays):
        value = given[ray]
        if (value >= near and value > 0) or value == -np.inf:  # which is too close to measure
            ranges[ray] = min(max(value, near), far)
            if latest < 0:
                earliest = ray
            elif ray > latest + 1:
                _fill_dropout(ranges, latest, ray, step)
            latest = ray
        elif (no_return == _ZERO and value == 0) or (no_return == _NAN and math.isnan(value)):
            ranges[ray] = far
        else:
            ranges[ray] = np.nan
    if latest < 0:  # a lidar that has stopped also gives nothing but zeros
        return False
    _fill_dropout(ranges, latest, earliest + count, step)

    for sector in range(0, len(blind), 2):
        start, width = blind[sector], (blind[sector + 1] - blind[sector]) % math.tau
        for ray in range(count):
            angle = first + step * ray - start
            if angle - math.tau * math.floor(angle / math.tau) <= width:
                ranges[ray] = np.nan
    return not (len(blind) and np.isnan(ranges).all())


@cached_njit(inline="always")
def _fill_dropout(ranges: NDArray[np.float64], before: int, after: int, step: float) -> None:
    """Left as they are, a few lost rays would cut a wall into pieces. `after` may be in the next turn."""
    if (after - before - 1) * abs(step) <= _DROPOUT:
        for ray in range(before + 1, after):
            ranges[ray % len(ranges)] = ranges[before if ray - before <= after - ray else after % len(ranges)]


@cached_njit(inline="always")
def _is_trimmed(first: float, step: float, rays: int) -> bool:
    """Whether a driver has cut the sweep down to its first and last return, on either side of angle 0."""
    span, slack = abs(step) * (rays - 1), 1.5 * abs(step)
    low = (min(first, first + step * (rays - 1)) + slack) % math.tau - slack
    high = low + span
    # A lidar of 180 or 270 degrees may count its angles from one edge of its field, or from its back.
    usual_field = min(abs(span - math.pi), abs(span - 1.5 * math.pi)) < slack
    squarely_set = min(abs(low), abs(high - math.tau), abs(low + high - math.tau)) < slack
    return high < math.tau + slack and not (usual_field and squarely_set)
