"""The UAV's one output to its vehicle: position setpoints. It never arms one or changes its mode."""

import math
from collections.abc import Collection

import numpy as np
from geometry_msgs.msg import PoseStamped
from numpy.typing import NDArray

from gnn_planner.fleet import names
from gnn_planner.nodes.messages import pose_message
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.reports import Report
from gnn_planner.uav.camera import Camera, Pose3
from gnn_planner.uav.config import Uav
from gnn_planner.uav.flight_setpoints import Pilot
from gnn_planner.world.frame import GridFrame, Pose


class SetpointPublisher:
    def __init__(self, node: PolledNode, uav: Uav, frame: GridFrame) -> None:
        self._node, self._uav, self._frame = node, uav, frame
        self._pilot = Pilot(frame, uav)
        self._setpoints = node.create_publisher(PoseStamped, uav.setpoint_topic, 1)
        self._heading: float | None = None

    def plan(
        self,
        vehicle: Pose3,
        camera: Camera,
        known: NDArray[np.uint8],
        in_view: NDArray[np.bool_],
        reports: Collection[Report],
    ) -> None:
        side = camera.spread * (self._uav.altitude - self._uav.wall_height / 2) / self._frame.cell_size
        trips = [(report.cell, report.goal) for report in reports if report.cell and report.goal]
        trips = [trip for trip in trips if all(map(self._frame.contains, trip))]
        self._pilot.plan(vehicle.position, max(math.floor(round(side, 3)), 1), known, in_view, trips)

    def steer(self, vehicle: Pose3, now: float, reports: Collection[Report]) -> bool:
        """Returns whether a setpoint went out. A fleet stop holds it where it is."""
        point = self._pilot.steer(vehicle.position, now, hold=any(report.stopped for report in reports))
        if point is None:
            return False
        if self._heading is None:  # along the grid, by the least turn
            yaw = math.atan2(vehicle.rotation[1, 0], vehicle.rotation[0, 0])
            self._heading = yaw - math.remainder(yaw - self._frame.origin.yaw, math.pi / 2)
        x, y, z = point.tolist()
        setpoint = PoseStamped(pose=pose_message(Pose(x, y, self._heading)))
        setpoint.header.frame_id, setpoint.header.stamp = (
            names.MAP_FRAME,
            self._node.get_clock().now().to_msg(),
        )
        setpoint.pose.position.z = z
        self._setpoints.publish(setpoint)
        return True
