"""A robot with wheels and a lidar, real or in Gazebo. It hosts a `Body` under the `Robot`."""

import math
from pathlib import Path

import numpy as np
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import LaserScan

from gnn_planner.fleet import names
from gnn_planner.fleet.fleet_file import read_fleet
from gnn_planner.fleet.hardware import timing_of
from gnn_planner.nodes import messages
from gnn_planner.nodes.messages import LATCHED
from gnn_planner.nodes.onboard import OnboardNode
from gnn_planner.nodes.polled import NEWEST, seconds_of
from gnn_planner.nodes.pose_input import PoseInput
from gnn_planner.nodes.wheels import Wheels
from gnn_planner.perception.lidar import Sweep
from gnn_planner.perception.pose_filter import Velocity
from gnn_planner.perception.stamps import StampClock
from gnn_planner.robot.body import CONTROL_PERIOD, Body
from gnn_planner.robot.link import Network
from gnn_planner.robot.signals import Move
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.grid import Blocked
from gnn_planner.world.gridding import grid_from_occupancy

_BASE_CHECK_PERIOD = 1.0  # seconds


class PhysicalNode(OnboardNode):
    def __init__(self) -> None:
        super().__init__()
        self._fleet = fleet = read_fleet(Path(self.read_parameter("fleet_file")))
        robot_id = fleet.robot_id(self.read_parameter("robot"))
        self._member = member = fleet.robots[robot_id]
        self.fleet_size, self._fleet_timing = len(fleet.robots), timing_of(fleet)
        self._body: Body | None = None  # until there is a map
        self._scan_clock, self._pose_clock = StampClock(), StampClock()
        self._steer_at = self._check_base_at = -math.inf
        self._base_complaint = ""
        self._wheels = Wheels(self, member.wiring)
        self._poses = PoseInput(self, member, self._on_pose)
        grid = None if fleet.map_topic else fleet.grid()
        # A teammate whose fleet file gives another grid or other times must not be believed.
        agreed = repr((grid and grid[1], fleet.gridding, self._fleet_timing))
        network = Network(fleet=names.in_fleet(fleet.name), run=agreed)
        self.join(
            member.name,
            robot_id,
            fleet.settings,
            self._fleet_timing,
            network,
        )
        self.listen(LaserScan, member.wiring.scan_topic, self._on_scan, NEWEST)
        if grid:
            self._start(*grid)
        else:
            self.listen(OccupancyGrid, fleet.map_topic, self._on_map, LATCHED)

    def drive(self, move: Move) -> None:
        assert self._body is not None
        self._body.command(move, self.now())
        self._steer_at = -math.inf

    def missing_inputs(self) -> list[str]:
        body, now = self._body, self.now()
        if body is None:
            return [self.resolve_topic_name(self._fleet.map_topic)]
        scan_topic = self.resolve_topic_name(self._member.wiring.scan_topic)
        return [self._poses.awaited] * body.lacks_pose(now) + [scan_topic] * body.lacks_scan(now)

    def pose(self) -> Pose | None:
        return self._body.pose if self._body else None

    def poll(self, now: float) -> float:
        wake_at = super().poll(now)
        if now >= self._steer_at:
            self._steer_at = now + 0.9 * CONTROL_PERIOD  # so that a coarse clock does not double it
            self._steer(self.now())
        return min(wake_at, self._steer_at)

    def finish(self) -> int:
        self._wheels.stop()
        return super().finish()

    def _steer(self, now: float) -> None:
        if now >= self._check_base_at:
            self._check_base_at, self._base_complaint = now + _BASE_CHECK_PERIOD, self._wheels.complaint()
        velocity, robot, body = Velocity(), self.robot, self._body
        if robot and body:
            self._poses.poll()
            velocity = body.steer(now, robot.next_cell, held=robot.stopped)
            robot.fault = self._poses.fault or body.fault or self._base_complaint
        self._wheels.send(velocity, now)

    def _start(self, blocked: Blocked, frame: GridFrame) -> None:
        fleet, member = self._fleet, self._member
        known = blocked if fleet.settings.prior_map else np.zeros_like(blocked)
        robot = self.start_robot(known, frame, member.goal and frame.cell_at(*member.goal))
        self._body = Body(
            member.base,
            frame,
            known,
            self._fleet_timing,
            radius=fleet.gridding.radius,
            turret_radius=fleet.turret_radius,
            scan_reach=robot.scan_reach,
        )

    def _on_map(self, message: OccupancyGrid) -> None:
        """Only the first: every robot must keep the same grid."""
        if self._body is None:
            info, fleet = message.info, self._fleet
            values, origin = messages.values_of(message), messages.pose_of(info.origin)
            grid = grid_from_occupancy(values, info.resolution, origin, fleet.gridding, fleet.map_topic)
            fleet.check_places(*grid)
            self._start(*grid)

    def _on_pose(self, pose: Pose, stamp: float) -> None:
        if self._body:
            self._body.locate(pose, self._local_time(self._pose_clock, stamp, 0.0))

    def _on_scan(self, message: LaserScan) -> None:
        if self._body is None:
            return
        ranges = np.frombuffer(message.ranges, np.float32)
        sweep = Sweep(
            ranges, message.angle_min, message.angle_increment, message.range_min, message.range_max
        )
        duration = abs(message.time_increment) * len(ranges)
        time = self._local_time(self._scan_clock, seconds_of(message.header.stamp), duration)
        if seen := self._body.sense(sweep, time, duration, self.now()):
            self.observe(seen, self.now())

    def _local_time(self, clock: StampClock, stamp: float, least_age: float) -> float:
        if self.simulated_time is None:
            return clock.local(stamp, self.now()) - least_age
        self.advance_to(stamp)
        return stamp
