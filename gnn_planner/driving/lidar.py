"""From a planar lidar's ranges to cells, telling teammates from walls.

A lidar sees only a teammate's turret: a small object that stands clear of what is behind it. Anything larger
is a surface. Points are in the grid's own frame, in metres.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gnn_planner.driving.lanes import Lanes
from gnn_planner.driving.sweep import Sweep
from gnn_planner.world.frame import Pose
from gnn_planner.world.grid import MOVES, Cell
from gnn_planner.world.sensing import FREE, ROBOT, UNSEEN, WALL

_GAP = 0.1  # between neighbouring returns, past which they are on different objects
_RANGE_NOISE = 0.06  # that may widen a turret
_WALL_LENGTH = 0.08  # of surface that must be seen in a cell, so that pose error makes no wall
_NORMAL_SPAN = 0.05  # each way along a surface, over which its direction is taken


class Surroundings:
    """One clean sweep, taken by a lidar at `pose`. `is_fixture` says which points cannot be teammates."""

    def __init__(
        self, sweep: Sweep, pose: Pose, turret_radius: float, is_fixture: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        self._sweep, self._pose, self._turret_radius = sweep, pose, turret_radius
        hit = sweep.ranges < sweep.range_max
        self._ranges = ranges = np.nan_to_num(sweep.ranges)  # an unknown ray is blocked at once
        self._first_angle = pose.yaw + sweep.angle_min

        # Start at a break, so that no object lies across the ends of the sweep.
        angles = self._first_angle + sweep.angle_increment * np.arange(len(ranges))
        rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        points = np.array(pose[:2]) + self._ranges[:, None] * rays
        breaks = (np.hypot(*(points - np.roll(points, 1, axis=0)).T) > _GAP) | (hit != np.roll(hit, 1))
        order = np.roll(np.arange(len(ranges)), -breaks.argmax())
        ranges, hit, rays, points, breaks = (a[order] for a in (self._ranges, hit, rays, points, breaks))
        breaks[0] = True
        first = np.flatnonzero(breaks)  # of each object
        last = np.append(first[1:], len(ranges)) - 1
        objects = np.cumsum(breaks) - 1

        size = np.hypot(*(np.maximum.reduceat(points, first) - np.minimum.reduceat(points, first)).T)
        wide = size > 2 * turret_radius + _RANGE_NOISE
        small = hit[first] & ~wide
        before, after = ranges[first - 1] - ranges[first], ranges[(last + 1) % len(ranges)] - ranges[last]
        clear = small & (np.minimum(before, after) > _GAP / 2)
        centres = np.add.reduceat(points + 0.8 * turret_radius * rays, first) / (last - first + 1)[:, None]
        small[small] = ~is_fixture(centres[small])
        clear &= small
        self.teammates = centres[clear]  # (count, 2)
        self.obstacles = points[hit & ~clear[objects]]  # (count, 2)
        self._glimpses = centres[small & ~clear]  # a turret that is partly hidden, or a scrap of wall
        on = np.flatnonzero(hit & wide[objects])
        self._surfaces = _face_inward(points, rays, ranges, on, first[objects[on]], last[objects[on]], sweep)

    def cells(self, lanes: Lanes, cell: Cell, reach: int) -> NDArray[np.uint8]:
        """The square of cells round `cell`. One is FREE only if a turret at its centre would be hit."""
        size, side = lanes.frame.cell_size, 2 * reach + 1
        centre = np.array(lanes.frame.centre(cell)[:2])

        def locate(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Flat indices into the square; `side * side` outside it. And offsets from those cells."""
            steps = np.rint((points - centre) / size).astype(int)
            flat = (reach - steps[:, 1]) * side + reach + steps[:, 0]
            flat[abs(steps).max(axis=1) > reach] = side * side
            return flat, points - centre - steps * size

        offsets = np.arange(-reach, reach + 1) * size
        x, y = np.meshgrid(centre[0] + offsets, centre[1] - offsets)
        free = self._sees_past(x, y, lanes).ravel()
        kinds = np.append(np.where(free, FREE, UNSEEN), UNSEEN).astype(np.uint8)

        # A surface belongs to the cell behind it, unless it leaves a robot at this one's centre no room.
        points, inward, lengths = self._surfaces
        where, offset = locate(points + inward * lanes.slack)
        across_a_lane = abs(offset).min(axis=1) < lanes.radius
        walled = np.bincount(where, lengths * across_a_lane, len(kinds)) >= _WALL_LENGTH
        kinds[walled & (kinds == UNSEEN)] = WALL
        for row, col in MOVES[1:].tolist():  # anything in the way shuts the next cell
            ahead, aside = ((self.obstacles - centre) @ ((col, row), (-row, col))).T
            beyond = np.maximum(ahead - size, 0.0)
            if ((ahead > 0) & (np.hypot(beyond, aside) < lanes.radius)).any():
                kinds[(reach + row) * side + reach + col] = WALL

        where, offset = locate(self._glimpses)
        kinds[where[abs(offset).max(axis=1) <= lanes.slack]] = UNSEEN
        for corner in ((1, 0), (-1, 0), (0, 1), (0, -1)):  # a teammate is in every cell that it reaches
            kinds[locate(self.teammates + lanes.radius * np.array(corner))[0]] = ROBOT
        return kinds[:-1].reshape(side, side)

    def _sees_past(self, x: np.ndarray, y: np.ndarray, lanes: Lanes) -> NDArray[np.bool_]:
        """For cells' centres. An unknown ray anywhere near one could hide a teammate that is coming in."""
        x, y, step, count = x - self._pose.x, y - self._pose.y, self._sweep.angle_increment, len(self._ranges)
        distances, turned = np.hypot(x, y), math.copysign(1, step) * (np.arctan2(y, x) - self._first_angle)
        rays = np.rint(turned % math.tau / abs(step)).astype(int) % count
        spread = (np.arctan2(0.75 * lanes.frame.cell_size, distances) / abs(step)).astype(int)
        unknown = np.cumsum(np.tile(self._ranges == 0, 3))
        whole = unknown[count + rays + spread] == unknown[count + rays - spread - 1]
        dense = distances * abs(step) < 2 * self._turret_radius
        return whole & dense & (self._ranges[rays] > distances + lanes.radius)


def _face_inward(
    points: np.ndarray,
    rays: np.ndarray,
    ranges: np.ndarray,
    on: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    sweep: Sweep,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the returns `on` surfaces: the points, unit normals away from the lidar, and metres of surface."""
    span = np.ceil(_NORMAL_SPAN / (ranges[on] * abs(sweep.angle_increment))).astype(int)
    low, high = np.maximum(on - span, first), np.minimum(on + span, last)
    along = points[high] - points[low]
    length = np.hypot(*along.T) + 1e-9
    normals = along[:, ::-1] * (1, -1) / length[:, None]
    normals *= np.sign((normals * rays[on]).sum(axis=1))[:, None]
    return points[on], normals, length / (high - low)
