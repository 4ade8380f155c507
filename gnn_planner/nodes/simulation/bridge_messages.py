"""Gazebo's messages as ROS's and back, field for field as `ros_gz_bridge` has them.

Each function fills a message that is used again and again: making one costs more than sending it.
"""

from array import array
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from gz.msgs11 import (
    camera_info_pb2,
    clock_pb2,
    empty_pb2,
    image_pb2,
    laserscan_pb2,
    odometry_pb2,
    pose_pb2,
    twist_pb2,
)
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from std_msgs.msg import Empty


def _header(source: Any, target: Any) -> None:
    target.stamp.sec, target.stamp.nanosec = source.stamp.sec, source.stamp.nsec
    if not target.frame_id:
        target.frame_id = _named_frame(source, "frame_id")


def _named_frame(header: Any, key: str) -> str:
    return next((pair.value[0].replace("::", "/") for pair in header.data if pair.key == key), "")


def _vector(source: Any, target: Any) -> None:
    target.x, target.y, target.z = source.x, source.y, source.z


def _pose(source: Any, target: Any) -> None:
    _vector(source.position, target.position)
    _vector(source.orientation, target.orientation)
    target.orientation.w = source.orientation.w


def _twist(source: Any, target: Any) -> None:
    _vector(source.linear, target.linear)
    _vector(source.angular, target.angular)


def _clock(source: Any, target: Clock) -> None:
    target.clock.sec, target.clock.nanosec = source.sim.sec, source.sim.nsec


def _stamped_pose(source: Any, target: PoseStamped) -> None:
    _header(source.header, target.header)
    _pose(source, target.pose)


def _odometry(source: Any, target: Odometry) -> None:
    _header(source.header, target.header)
    target.child_frame_id = target.child_frame_id or _named_frame(source.header, "child_frame_id")
    _pose(source.pose, target.pose.pose)
    _twist(source.twist, target.twist.twist)


def _scan(source: Any, target: LaserScan) -> None:
    _header(source.header, target.header)
    target.angle_min, target.angle_max = source.angle_min, source.angle_max
    target.angle_increment = source.angle_step
    target.range_min, target.range_max = source.range_min, source.range_max
    target.ranges = array("f", source.ranges)


def _image(source: Any, target: Image) -> None:
    _header(source.header, target.header)
    target.height, target.width, target.step = source.height, source.width, source.step
    target.encoding, target.data = "rgb8", array("B", source.data)


def _camera_info(source: Any, target: CameraInfo) -> None:
    _header(source.header, target.header)
    target.height, target.width = source.height, source.width
    target.distortion_model, target.d = "plumb_bob", list(source.distortion.k)
    target.k, target.p = list(source.intrinsics.k), list(source.projection.p)
    target.r = list(source.rectification_matrix)


# By Gazebo's type: its class, ROS's class, and the function that fills one from the other.
CONVERSIONS: dict[str, tuple[type, type, Callable[[Any, Any], None]]] = {
    "gz.msgs.CameraInfo": (camera_info_pb2.CameraInfo, CameraInfo, _camera_info),
    "gz.msgs.Clock": (clock_pb2.Clock, Clock, _clock),
    "gz.msgs.Empty": (empty_pb2.Empty, Empty, lambda source, target: None),
    "gz.msgs.Image": (image_pb2.Image, Image, _image),
    "gz.msgs.LaserScan": (laserscan_pb2.LaserScan, LaserScan, _scan),
    "gz.msgs.Odometry": (odometry_pb2.Odometry, Odometry, _odometry),
    "gz.msgs.Pose": (pose_pb2.Pose, PoseStamped, _stamped_pose),
    "gz.msgs.Twist": (twist_pb2.Twist, TwistStamped, lambda source, target: _twist(source.twist, target)),
}
