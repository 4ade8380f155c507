"""Round robots with ideal motors on a floor of square walls, each with its own `Robot`, `Body` and lidar."""

import math
import random

import numpy as np

from gnn_planner.driving.base import Base
from gnn_planner.driving.body import CONTROL_PERIOD, Body
from gnn_planner.driving.follower import fleet_timing
from gnn_planner.driving.lanes import Lanes
from gnn_planner.driving.pose_filter import Velocity
from gnn_planner.driving.sweep import Sweep
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.robot import Robot
from gnn_planner.world.frame import GridFrame, Pose

RADIUS, TURRET, RANGE = 0.11, 0.035, 3.5


def walls_of(picture):
    return np.array([[mark == "#" for mark in row] for row in picture.split()])


def wall_boxes(blocked, frame):
    """The centres of the blocked cells and of a border round the map, (count, 2)."""
    cells = np.argwhere(np.pad(blocked, 1, constant_values=True)) - 1
    return np.array([frame.centre(cell)[:2] for cell in cells.tolist()])


def cast(pose, boxes, size, turrets, rays=360):
    """An exact sweep of squares and circles."""
    angles = pose.yaw + np.arange(rays) * math.tau / rays + 1e-9
    ways = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    edges = [(boxes - pose[:2] + side * size / 2)[None] / ways[:, None] for side in (-1, 1)]
    enter, leave = np.minimum(*edges).max(axis=2), np.maximum(*edges).min(axis=2)
    ranges = np.where((enter <= leave) & (enter > 0), enter, math.inf).min(axis=1, initial=math.inf)
    for turret in np.reshape(turrets, (-1, 2)) - pose[:2]:
        along = ways @ turret
        inside = TURRET**2 - (turret @ turret - along**2)
        ranges = np.where(
            (inside > 0) & (along > 0), np.minimum(ranges, along - np.sqrt(abs(inside))), ranges
        )
    return Sweep(np.where(ranges < RANGE, ranges, math.inf), 0.0, math.tau / rays, 0.1, RANGE)


class Arena:
    def __init__(
        self, blocked, starts, goals, *, base=None, size=0.6, noise=0.0, seed=0, origin=(0, 0, 0), **settings
    ):
        self.base, self.noise, self.now, self.ticks = base or Base(), noise, 0.0, 0
        self.blocked, self.frame = blocked.copy(), GridFrame(*blocked.shape, size)
        self.origin, self.rng = Pose(*origin), random.Random(seed)
        self.range_noise = np.random.default_rng(seed)
        self.poses = [self.frame.centre(cell) for cell in starts]
        self.velocities = [Velocity()] * len(starts)
        self.has_pose = self.has_scan = True
        self.posts = []  # of a turret's size
        self.spoil = lambda ranges: None
        self.tracked = lambda pose: pose
        self.dropped = []  # centres of boxes, each the size of a cell
        self.least_gap = math.inf  # between a body and a wall or another body
        self.worst_overhang = -math.inf  # of a body beyond the cells that it holds
        self.timing = timing = fleet_timing([self.base], Lanes(self.frame, RADIUS), {})
        settings = Settings(**settings)
        known = blocked if settings.prior_map else np.zeros_like(blocked)
        self.robots = [
            Robot(Model.load(settings.model), settings, index, goal, known, timing=timing, boot=index)
            for index, goal in enumerate(goals)
        ]
        placed = GridFrame(*blocked.shape, size, self.origin)
        sizes = {"radius": RADIUS, "turret_radius": TURRET, "scan_reach": self.robots[0].scan_reach}
        self.bodies = [Body(self.base, placed, known, timing, **sizes) for _ in goals]

    @property
    def states(self):
        return [robot.status.state for robot in self.robots]

    def run(self, seconds, until=lambda: False):
        end, boxes = self.now + seconds, np.vstack([wall_boxes(self.blocked, self.frame), *self.dropped])
        while self.now < end and not until():
            self.now, self.ticks = self.now + CONTROL_PERIOD, self.ticks + 1
            for index, velocity in enumerate(self.velocities):
                self.poses[index] = self.poses[index].compose(Pose(*(v * CONTROL_PERIOD for v in velocity)))
            for index in range(len(self.robots)):
                self._tick(index, boxes)
                self._measure(index, boxes)
        return self.states

    def finish(self, seconds):
        return self.run(seconds, lambda: set(self.states) == {"arrived"})

    def _tick(self, index, boxes):
        robot, body, pose, now = self.robots[index], self.bodies[index], self.poses[index], self.now
        if self.has_pose:
            error = Pose(*(self.rng.gauss(0, self.noise) for _ in range(3)))
            body.locate(self.origin.compose(self.tracked(pose).compose(error)), now)
        if self.has_scan and (self.ticks + index) % 4 == 0:
            mount = Pose(self.base.lidar_x, self.base.lidar_y, self.base.lidar_yaw)
            turrets = [other.compose(mount)[:2] for other in self.poses if other is not pose] + self.posts
            sweep = cast(pose.compose(mount), boxes, self.frame.cell_size, turrets)
            sweep.ranges[:] += self.range_noise.normal(0, 0.01, len(sweep.ranges))
            self.spoil(sweep.ranges)
            if seen := body.sense(sweep, now, 0.0, now):
                robot.observe(seen, now)
        if now >= robot.wake_at:
            data, _, move = robot.poll(now)
            if move:
                body.command(move, now)
            for listener in self.robots if data else ():
                listener.receive(data, now)
        self.velocities[index] = body.steer(now, robot.next_cell, held=robot.held)
        robot.fault = body.fault

    def _measure(self, index, boxes):
        pose, half = self.poses[index], self.frame.cell_size / 2
        gaps = [math.dist(pose[:2], other[:2]) - 2 * RADIUS for other in self.poses if other is not pose]
        to_walls = np.hypot(*np.maximum(abs(boxes - pose[:2]) - half, 0).T).min() - RADIUS
        self.least_gap = min(self.least_gap, to_walls, *gaps)
        if follower := self.bodies[index]._follower:
            held = np.array(
                [self.frame.centre(cell)[:2] for cell in (follower.cell, follower.entering) if cell]
            )
            off = np.maximum(held.min(axis=0) - pose[:2], pose[:2] - held.max(axis=0)).max()
            self.worst_overhang = max(self.worst_overhang, off + RADIUS - half)
