"""Casts a lidar's rays at walls, boxes and discs, while the lidar and the discs move."""

import math

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.simulation.floor.obstacles import Fixtures, Walls, along_pixels

_NUDGE = 1e-5  # pixels, to get past an edge
_SLANT = 1e-6  # the least angle to an edge, in radians, so that a nudge is not lost in rounding
_SECTOR = 24  # rays that share one list of the discs in their way


@cached_njit(error_model="numpy")
def cast_rays(
    fixtures: Fixtures,
    lidar: NDArray[np.float64],
    discs: NDArray[np.float64],
    increment: float,
    reach: float,
    ranges: NDArray[np.float32],
) -> None:
    """Fills `ranges`, with infinity where nothing is within `reach`.

    `lidar` (2, 3) is its pose at the first ray and after the last, and the first ray points along its yaw.
    `discs` (count, 5) holds x and y at those two times, then the radius. It includes the posts.
    """
    walls, boxes, count = fixtures.walls, fixtures.boxes, len(ranges)
    turn = increment + (lidar[1, 2] - lidar[0, 2]) / count
    turn_cos, turn_sin = math.cos(turn), math.sin(turn)
    cos, sin = math.cos(lidar[0, 2]), math.sin(lidar[0, 2])
    x, y, run_x, run_y = lidar[0, 0], lidar[0, 1], lidar[1, 0] - lidar[0, 0], lidar[1, 1] - lidar[0, 1]
    _hit_walls(walls, lidar, turn, reach + 0.01, ranges)  # so far that rounding makes no miss a hit
    ahead, found = np.empty(len(discs), np.int64), 0
    for ray in range(count):
        if ray % _SECTOR == 0:
            middle = lidar[0, 2] + turn * (ray + _SECTOR / 2)
            found = _list_discs(discs, lidar, middle, abs(turn) * _SECTOR / 2, ahead)
        share = ray / count
        from_x, from_y = x + share * run_x, y + share * run_y
        hit = float(ranges[ray])
        for box in range(len(boxes)):
            to_x, to_y = boxes[box, 0] - from_x, boxes[box, 1] - from_y
            hit = min(hit, _hit_box(walls, to_x, to_y, boxes[box, 2] / 2, cos, sin))
        for index in range(found):
            disc = ahead[index]
            to_x = discs[disc, 0] + share * (discs[disc, 2] - discs[disc, 0]) - from_x
            to_y = discs[disc, 1] + share * (discs[disc, 3] - discs[disc, 1]) - from_y
            along, inside = to_x * cos + to_y * sin, discs[disc, 4] ** 2 - (to_x * sin - to_y * cos) ** 2
            if inside > 0 and along > 0:
                hit = min(hit, max(along - math.sqrt(inside), 0.0))
        ranges[ray] = hit if hit < reach else math.inf
        cos, sin = cos * turn_cos - sin * turn_sin, sin * turn_cos + cos * turn_sin


@cached_njit
def _list_discs(
    discs: NDArray[np.float64],
    lidar: NDArray[np.float64],
    angle: float,
    half: float,
    ahead: NDArray[np.int64],
) -> int:
    """Those that may come within `half` radians of `angle`."""
    cos, sin, found = math.cos(angle), math.sin(angle), 0
    half_cos, half_sin = math.cos(half), math.sin(half)
    for disc in range(len(discs)):
        x, y = discs[disc, 0] - lidar[0, 0], discs[disc, 1] - lidar[0, 1]
        shift = abs(discs[disc, 2] - lidar[1, 0] - x) + abs(discs[disc, 3] - lidar[1, 1] - y)
        outside = abs(x * sin - y * cos) * half_cos - (x * cos + y * sin) * half_sin
        if half > math.pi / 2 or outside <= discs[disc, 4] + shift:
            ahead[found] = disc
            found += 1
    return found


@cached_njit(error_model="numpy")
def _hit_walls(
    walls: Walls, lidar: NDArray[np.float64], turn: float, reach: float, ranges: NDArray[np.float32]
) -> None:
    """A ray leaps from edge to edge of squares that hold no wall.

    All rays take a leap in turn, so that the processor works on several at once.
    """
    steps, scale, count = walls.steps, 1 / walls.resolution, len(ranges)
    first_u, first_v = along_pixels(walls, (lidar[0, 0] - walls.x) * scale, (lidar[0, 1] - walls.y) * scale)
    run_u, run_v = along_pixels(
        walls, (lidar[1, 0] - lidar[0, 0]) * scale, (lidar[1, 1] - lidar[0, 1]) * scale
    )
    cos, sin = along_pixels(walls, math.cos(lidar[0, 2]), math.sin(lidar[0, 2]))
    turn_cos, turn_sin = math.cos(turn), math.sin(turn)
    rays, gone, flying, left = np.empty((count, 6)), np.zeros(count), np.empty(count, np.uint32), 0
    for ray in range(count):
        u, v = first_u + run_u * ray / count, first_v + run_v * ray / count
        du, dv = (cos if abs(cos) > _SLANT else _SLANT), (sin if abs(sin) > _SLANT else _SLANT)
        rays[ray, 0], rays[ray, 1], rays[ray, 2], rays[ray, 3] = u, v, du, dv
        rays[ray, 4], rays[ray, 5], flying[left] = 1 / du, 1 / dv, ray
        left += (0 <= u < steps.shape[1]) & (0 <= v < steps.shape[0])
        cos, sin = cos * turn_cos - sin * turn_sin, sin * turn_cos + cos * turn_sin
    while left:
        count, left = left, 0
        for index in range(count):
            at = flying[np.uint32(index)]
            u, v, du, dv, so_far = rays[at, 0], rays[at, 1], rays[at, 2], rays[at, 3], gone[at]
            col, row = np.uint32(u + so_far * du), np.uint32(v + so_far * dv)
            half = steps[row, col] - 0.5  # of the free square's side; negative in a wall
            to_u = (col + 0.5 + math.copysign(half, du) - u) * rays[at, 4]
            to_v = (row + 0.5 + math.copysign(half, dv) - v) * rays[at, 5]
            onward = max(min(to_u, to_v), so_far) + _NUDGE
            gone[at], flying[np.uint32(left)] = so_far + (half > 0) * (onward - so_far), at
            left += (half > 0) & (onward < reach * scale)
    for ray in range(len(ranges)):
        ranges[ray] = gone[ray] * walls.resolution


@cached_njit(inline="always")
def _hit_box(walls: Walls, x: float, y: float, half: float, cos: float, sin: float) -> float:
    u, v = along_pixels(walls, x, y)
    du, dv = along_pixels(walls, cos, sin)
    per_u, per_v = math.copysign(1 / max(abs(du), 1e-12), du), math.copysign(1 / max(abs(dv), 1e-12), dv)
    enter = max(u * per_u - half * abs(per_u), v * per_v - half * abs(per_v), 0.0)
    leave = min(u * per_u + half * abs(per_u), v * per_v + half * abs(per_v))
    return enter if enter <= leave else math.inf
