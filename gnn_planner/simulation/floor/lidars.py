"""The fleet's lidars, and their sweeps as the drivers send them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.driving.base import Base
from gnn_planner.driving.sweep import Sweep
from gnn_planner.simulation.floor.obstacles import Fixtures
from gnn_planner.simulation.floor.rays import cast_rays
from gnn_planner.world.frame import Pose

_NO_RETURN = {"inf": (math.inf, -math.inf), "zero": (0.0, 0.0), "nan": (math.nan, math.nan)}  # far, near
_DRAWS = 2**16  # random numbers, drawn once; each sweep takes a run of them from a random place


class Lidar(NamedTuple):
    """Its mount and its driver's habits are in `Base`. Metres, radians and seconds."""

    rays: int = 360
    period: float = 0.1  # rounded to whole ticks
    range_min: float = 0.1
    range_max: float = 3.5
    noise: float = 0.01  # a standard deviation
    angle_min: float = 0.0
    field: float = math.tau  # of view


def cast_sweep(fixtures: Fixtures, pose: Pose, lidar: Lidar) -> Sweep:
    """An exact sweep from a lidar at rest, with infinity for no return."""
    ranges, increment = np.empty(lidar.rays, np.float32), lidar.field / lidar.rays
    first_ray = np.array([(pose.x, pose.y, pose.yaw + lidar.angle_min)] * 2, float)
    posts = np.ascontiguousarray(fixtures.posts[:, [0, 1, 0, 1, 2]])
    cast_rays(fixtures, first_ray, posts, increment, float(lidar.range_max), ranges)
    return Sweep(ranges, lidar.angle_min, increment, lidar.range_min, lidar.range_max)


class _Mounts(NamedTuple):
    """One entry a robot; `offsets` and `seen_radii` go on with the people."""

    offsets: NDArray[np.float64]  # (count, 3): the lidar in the base's frame, with the first ray's yaw
    seen_radii: NDArray[np.float64]  # 0 for what no lidar sees
    rays: NDArray[np.int64]
    ticks: NDArray[np.int64]
    increments: NDArray[np.float64]  # anticlockwise from above
    reaches: NDArray[np.float64]
    exact: NDArray[np.float32]  # (robots, most rays), of the last sweep
    settled: NDArray[np.bool_]  # nothing in reach moved during that sweep


class Lidars:
    def __init__(
        self,
        lidars: Sequence[Lidar],
        bases: Sequence[Base],
        seen_radii: Sequence[float],
        tick: float,
        rng: np.random.Generator,
    ) -> None:
        self._lidars, self._bases, self._rng = lidars, bases, rng
        draws = _DRAWS + max(lidar.rays for lidar in lidars)
        self._normal, self._uniform = rng.standard_normal(draws, np.float32), rng.random(draws)
        self.ticks = [max(round(lidar.period / tick), 1) for lidar in lidars]  # that each sweep takes
        offsets, senses = np.zeros((len(seen_radii), 3)), [-1 if b.lidar_upside_down else 1 for b in bases]
        for robot, (lidar, base, sense) in enumerate(zip(lidars, bases, senses, strict=True)):
            offsets[robot] = base.lidar_x, base.lidar_y, base.lidar_yaw + sense * lidar.angle_min
        self._mounts = _Mounts(
            offsets,
            np.array(seen_radii, float),
            np.array([lidar.rays for lidar in lidars]),
            np.array(self.ticks),
            np.array([lidar.field / lidar.rays for lidar in lidars]) * senses,
            np.array([lidar.range_max for lidar in lidars], float),
            np.empty((len(lidars), max(lidar.rays for lidar in lidars)), np.float32),
            np.zeros(len(lidars), np.bool_),
        )
        self._hidden = [_hidden_rays(lidar, base) for lidar, base in zip(lidars, bases, strict=True)]

    def unsettle(self) -> None:
        """For when something has appeared or gone."""
        self._mounts.settled[:] = False

    def sweep(
        self,
        robots: list[int],
        fixtures: Fixtures,
        history: NDArray[np.float64],
        present: NDArray[np.bool_],
        lost_rays: float = 0.0,
    ) -> list[Sweep]:
        """The sweeps that end now. `history` (ticks, bodies, 3) holds the latest poses, newest last."""
        _cast_sweeps(self._mounts, np.array(robots, np.int64), fixtures, history, present)
        sweeps = []
        for robot, (noise_at, loss_at) in zip(
            robots, self._rng.integers(_DRAWS, size=(len(robots), 2)).tolist(), strict=True
        ):
            lidar, hidden = self._lidars[robot], self._hidden[robot]
            ranges = self._mounts.exact[robot, : lidar.rays].copy()
            if lost_rays:
                ranges[self._uniform[loss_at : loss_at + lidar.rays] < lost_rays] = math.nan
            far, near = _NO_RETURN[self._bases[robot].lidar_no_return]
            _encode(ranges, self._normal[noise_at:], lidar.noise, lidar.range_min, lidar.range_max, far, near)
            if len(hidden):
                ranges[hidden] = lidar.range_min + 0.01  # the robot's own body
            increment = lidar.field / lidar.rays
            sweeps.append(Sweep(ranges, lidar.angle_min, increment, lidar.range_min, lidar.range_max))
        return sweeps


def _hidden_rays(lidar: Lidar, base: Base) -> NDArray[np.intp]:
    angles = lidar.angle_min + np.arange(lidar.rays) * lidar.field / lidar.rays
    starts, ends = (np.array(base.lidar_blind[first::2])[:, None] for first in (0, 1))
    return np.flatnonzero(((angles - starts) % math.tau < (ends - starts) % math.tau).any(axis=0))


@cached_njit
def _encode(
    ranges: NDArray[np.float32],
    normal: NDArray[np.float32],
    noise: float,
    least: float,
    most: float,
    far: float,
    near: float,
) -> None:
    for ray in range(len(ranges)):
        metres = ranges[ray] = ranges[ray] + noise * normal[ray]
        if metres < least:
            ranges[ray] = near
        elif not metres <= most:
            ranges[ray] = far


@cached_njit
def _cast_sweeps(
    mounts: _Mounts,
    robots: NDArray[np.int64],
    fixtures: Fixtures,
    history: NDArray[np.float64],
    present: NDArray[np.bool_],
) -> None:
    turrets = history + mounts.offsets  # a robot's turret is its lidar
    for tick in range(len(history)):
        for body in range(history.shape[1]):
            x, y, yaw = mounts.offsets[body, 0], mounts.offsets[body, 1], history[tick, body, 2]
            turrets[tick, body, 0] = history[tick, body, 0] + x * math.cos(yaw) - y * math.sin(yaw)
            turrets[tick, body, 1] = history[tick, body, 1] + x * math.sin(yaw) + y * math.cos(yaw)
    discs, lidar = np.empty((history.shape[1] + len(fixtures.posts), 5)), np.empty((2, 3))
    for robot in robots:
        ticks, rays, reach = mounts.ticks[robot], mounts.rays[robot], mounts.reaches[robot]
        still = True
        for part in range(ticks):
            before, after = turrets[part - ticks - 1], turrets[part - ticks]
            count, moving = _list_in_reach(robot, before, after, mounts, present, fixtures.posts, discs)
            still &= not moving
            if still and mounts.settled[robot]:
                continue
            first, end = part * rays // ticks, (part + 1) * rays // ticks
            for axis in range(3):
                lidar[0, axis], lidar[1, axis] = before[robot, axis], after[robot, axis]
            lidar[0, 2] += first * mounts.increments[robot]
            lidar[1, 2] += first * mounts.increments[robot]
            ranges = mounts.exact[robot][first:end]
            cast_rays(fixtures, lidar, discs[:count], mounts.increments[robot], reach, ranges)
        mounts.settled[robot] = still


@cached_njit
def _list_in_reach(
    robot: int,
    before: NDArray[np.float64],
    after: NDArray[np.float64],
    mounts: _Mounts,
    present: NDArray[np.bool_],
    posts: NDArray[np.float64],
    discs: NDArray[np.float64],
) -> tuple[int, bool]:
    """Fills `discs` as `cast_rays` takes them. Returns their count, and whether they or the lidar moved."""
    count, moving = 0, before[robot, 2] != after[robot, 2]
    x, y, reach = before[robot, 0], before[robot, 1], mounts.reaches[robot] + 1.0  # a metre for what moves
    for body in range(len(before)):
        radius = mounts.seen_radii[body]
        if present[body] and max(abs(before[body, 0] - x), abs(before[body, 1] - y)) < reach + radius:
            moving |= before[body, 0] != after[body, 0] or before[body, 1] != after[body, 1]
            if body != robot and radius > 0:
                discs[count] = before[body, 0], before[body, 1], after[body, 0], after[body, 1], radius
                count += 1
    for post in posts:
        if max(abs(post[0] - x), abs(post[1] - y)) < reach + post[2]:
            discs[count] = post[0], post[1], post[0], post[1], post[2]
            count += 1
    return count, moving
