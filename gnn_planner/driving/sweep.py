"""A lidar's ranges, with each driver's way of saying "nothing there" and "no idea" made one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NO_RETURNS = ("inf", "zero", "nan")
_DROPOUT = math.radians(2.5)  # narrower than a turret two cells away, so it cannot hide one


class Sweep(NamedTuple):
    """The fields of a LaserScan."""

    ranges: NDArray[np.floating]
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float


def clean_sweep(sweep: Sweep, no_return: str = "inf", blind: Sequence[float] = ()) -> Sweep:
    """A full circle, in which `range_max` means clear that far and NaN means unknown.

    `blind` holds pairs of angles: sectors, anticlockwise, in which the lidar sees its own robot.
    """
    step = abs(sweep.angle_increment)
    ranges = np.full(round(math.tau / step), np.nan)
    given = sweep.ranges[: len(ranges)]
    ranges[: len(given)] = np.where(np.isneginf(given), sweep.range_min, given)  # too close to measure
    ranges[ranges <= 0] = np.nan

    # Left as they are, a few lost rays would cut a wall into pieces the size of a turret.
    valid, count = np.flatnonzero(~np.isnan(ranges)), len(ranges)
    if not len(valid):  # a lidar that has stopped also gives nothing but zeros
        return sweep._replace(ranges=ranges)
    lost = np.flatnonzero(np.isnan(ranges))
    after = np.searchsorted(valid, lost)
    left, right = valid[after - 1], valid[after % len(valid)]
    brief = (right - left - 1) % count * step <= _DROPOUT
    nearest = np.where((lost - left) % count <= (right - lost) % count, left, right)
    if no_return != "inf":
        ranges[: len(given)][given == 0 if no_return == "zero" else np.isnan(given)] = math.inf
    ranges[lost[brief]] = ranges[nearest[brief]]

    angles = sweep.angle_min + sweep.angle_increment * np.arange(count)
    for start, end in zip(blind[::2], blind[1::2], strict=True):
        ranges[(angles - start) % math.tau <= (end - start) % math.tau] = np.nan
    return sweep._replace(ranges=np.minimum(ranges, sweep.range_max))
