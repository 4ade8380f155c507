"""A real robot under its `Robot`: poses and sweeps go in; observations and velocities come out. No I/O."""

import math

import numpy as np

from gnn_planner.driving.base import Base
from gnn_planner.driving.follower import Follower
from gnn_planner.driving.lanes import Lanes
from gnn_planner.driving.lidar import Surroundings
from gnn_planner.driving.pose_filter import PoseFilter, Velocity
from gnn_planner.driving.steering import keep_clear, limit_wheels, ramp
from gnn_planner.driving.sweep import Sweep, clean_sweep
from gnn_planner.driving.watchdog import SILENCE
from gnn_planner.traffic.signals import Move, Observation
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.clearance import POSE_ERROR
from gnn_planner.world.frame import GridFrame, Pose, wrap_angle
from gnn_planner.world.grid import Blocked, Cell
from gnn_planner.world.gridding import FineMap
from gnn_planner.world.sensing import FREE, ROBOT, UNSEEN, WALL

# Seconds
CONTROL_PERIOD = 0.05
POSE_TIMEOUT = 0.4
_SCAN_GRACE = 0.3  # past `scan_age`, for the next sweep
_REJOIN_AFTER = 2.0  # at rest outside its cells
_TURN_BACK_AFTER = 2.0  # held up by an obstacle

_SMEAR = 0.1  # radians turned about a sweep's time, past which it is not read as cells


class Body:
    """Poses are in the map frame, and times on the robot's own clock."""

    def __init__(
        self,
        base: Base,
        frame: GridFrame,
        walls: Blocked,
        timing: Timing,
        *,
        radius: float,
        turret_radius: float,
        scan_reach: int,
        fine_map: FineMap | None = None,
    ) -> None:
        self.fault = ""  # why it stands still
        self._base, self._timing, self._turret_radius, self._reach = base, timing, turret_radius, scan_reach
        self._origin, self._to_grid = frame.origin, frame.origin.inverse()
        self._lanes = Lanes(GridFrame(frame.height, frame.width, frame.cell_size), radius)
        self._walls = np.pad(walls, scan_reach, constant_values=True)
        self._fine_map, self._poses = fine_map, PoseFilter()
        self._follower: Follower | None = None
        self._points, self._radii = np.empty((0, 2)), np.empty(0)  # what the last sweep hit
        self._scanned_at = self._steered_at = self._unobstructed_at = -math.inf
        self._rest = (Pose(math.inf), -math.inf)  # where it has stood outside its cells, and since when

    @property
    def pose(self) -> Pose | None:
        poses = self._poses
        return self._origin.compose(poses.at(poses.time)) if poses.time > -math.inf else None

    def lacks_pose(self, now: float) -> bool:
        return now - self._poses.time > POSE_TIMEOUT

    def lacks_scan(self, now: float) -> bool:
        return now - self._scanned_at > self._timing.scan_age + _SCAN_GRACE

    def locate(self, pose: Pose, time: float) -> None:
        self._poses.correct(self._to_grid.compose(pose), time)

    def sense(self, sweep: Sweep, time: float, duration: float, now: float) -> Observation | None:
        """`time` is that of the first ray, and `duration` the sweep's."""
        if (
            self._poses.time == -math.inf
            or len(sweep.ranges) < 2
            or not 1e-4 < abs(sweep.angle_increment) < 1
        ):
            return None
        sweep = clean_sweep(sweep, self._base.lidar_no_return, self._base.lidar_blind)
        if np.isnan(sweep.ranges).all():
            return None
        base, pose, radius = self._base, self._poses.at(time + duration / 2), self._lanes.radius
        lidar = pose.compose(Pose(base.lidar_x, base.lidar_y, base.lidar_yaw))
        around = Surroundings(sweep, lidar, self._turret_radius, self._is_fixture)
        self._scanned_at, self._points = time, np.concatenate([around.obstacles, around.teammates])
        self._radii = np.repeat([radius, 2 * radius], [len(around.obstacles), len(around.teammates)])
        if self.lacks_pose(now) or not (follower := self._place(self._poses.at(now), now)):
            return None

        (row, col), reach = follower.cell, self._reach
        scan = around.cells(self._lanes, follower.cell, reach)
        before, after = (
            self._poses.at(time - CONTROL_PERIOD),
            self._poses.at(time + duration + CONTROL_PERIOD),
        )
        if abs(wrap_angle(after.yaw - before.yaw)) > _SMEAR:
            scan[:] = UNSEEN
        scan[self._walls[row : row + 2 * reach + 1, col : col + 2 * reach + 1]] = WALL
        if entering := follower.entering:
            at = (entering[0] - row + reach, entering[1] - col + reach)
            if scan[at] not in (FREE, UNSEEN) and not follower.committed:
                follower.turn_back()
        scan[reach, reach] = ROBOT
        ready = follower.ready_for(pose, now)
        return Observation(time, follower.cell, scan, follower.entering, follower.halted, ready)

    def command(self, move: Move, now: float) -> None:
        if self._follower:
            self._follower.command(move, now)

    def steer(self, now: float, claimed: Cell | None, *, held: bool) -> Velocity:
        """The command to send, every CONTROL_PERIOD. Every stop is at once, and not ramped."""
        seconds, self._steered_at = min(now - self._steered_at, 2 * CONTROL_PERIOD), now
        if held:
            self._poses.forgive()
        self.fault, velocity = self._bad_input(now), None
        if not self.fault and (follower := self._place(pose := self._poses.at(now), now)) and not held:
            follower.claimed = claimed
            wanted = limit_wheels(self._base, follower.steer(pose, now))
            # Speed and turn rate are ramped apart, so a wheel could pass its limit on the way.
            wanted = limit_wheels(self._base, ramp(self._base, self._poses.velocity, wanted, seconds))
            velocity = self._avoid(follower, pose, wanted, now)
        elif self._follower:
            self._follower.halt()
        self._poses.velocity, self._poses.lapses_at = velocity or Velocity(), now + SILENCE
        return self._poses.velocity

    def _is_fixture(self, points: np.ndarray) -> np.ndarray:
        """Which objects of a turret's size are posts: those that no robot could be, and those on the map."""
        fixed = self._lanes.in_corner(points)
        for index, (x, y) in enumerate(points.tolist() if self._fine_map else ()):
            assert self._fine_map is not None
            fixed[index] |= self._fine_map.has_obstacle_near(
                *self._origin.compose(Pose(x, y))[:2], POSE_ERROR
            )
        return fixed

    def _bad_input(self, now: float) -> str:
        if self._poses.frozen:
            return "its pose does not follow its commands; check the base and the pose, then stop and resume"
        return "no fresh pose" if self.lacks_pose(now) else "no fresh scan" if self.lacks_scan(now) else ""

    def _place(self, pose: Pose, now: float) -> Follower | None:
        """The follower, if the robot is inside its cells. A moved one takes the cell it rests in."""
        if follower := self._follower:
            follower.track(pose, now)
            if follower.holds(pose):
                return follower
        where, since = self._rest
        if self._follower or math.dist(pose[:2], where[:2]) > self._lanes.slack / 2:
            self._follower, self._rest = None, (pose, since := now)
        row, col = cell = self._lanes.frame.cell_at(pose.x, pose.y)
        if not self._lanes.frame.contains(cell) or self._walls[row + self._reach, col + self._reach]:
            self.fault = "its pose is off the map's free cells; move it to one, or correct the pose"
        elif self._lanes.in_corner(np.array([pose[:2]]), self._lanes.tolerance)[0]:
            self.fault = "it stands on the corner of a cell; move it towards the centre"
        elif now - since < _REJOIN_AFTER:
            self.fault = "its pose is outside the cells it holds; it joins once it is at rest"
        else:
            self._follower = Follower(self._base, self._lanes, self._timing, pose, now)
        return self._follower

    def _avoid(self, follower: Follower, pose: Pose, wanted: Velocity, now: float) -> Velocity:
        velocity = keep_clear(self._base, pose, wanted, self._points, self._radii)
        if any(velocity[:2]) or not any(wanted[:2]):
            self._unobstructed_at = now
        elif now - self._unobstructed_at > _TURN_BACK_AFTER:
            if follower.can_turn_back(pose):
                follower.turn_back()
            elif follower.entering:
                self.fault = "an obstacle is in its way"
        return velocity
