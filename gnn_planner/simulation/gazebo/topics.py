"""The one list of topics that pass between Gazebo and ROS, in the format that `ros_gz_bridge` reads."""

from collections.abc import Sequence
from typing import Any

from gnn_planner.fleet.names import UAV

WORLD = "map"  # Gazebo gives the world's name as the frame of true poses
LIST_FILE = "bridge.yaml"  # beside the world

CLOCK = "clock"
# In a vehicle's namespace
COMMAND = "cmd_vel"
SCAN = "scan"
ODOMETRY = "odom"
POSE = "pose"
TRUE_POSE = "true_pose"  # only where `pose` has noise
BUMP = "bump"
SETPOINT = "setpoint"
IMAGE = "image"
CAMERA_INFO = "camera_info"

_TYPES = {
    CLOCK: ("rosgraph_msgs/msg/Clock", "gz.msgs.Clock"),
    COMMAND: ("geometry_msgs/msg/TwistStamped", "gz.msgs.Twist"),
    SCAN: ("sensor_msgs/msg/LaserScan", "gz.msgs.LaserScan"),
    ODOMETRY: ("nav_msgs/msg/Odometry", "gz.msgs.Odometry"),
    POSE: ("geometry_msgs/msg/PoseStamped", "gz.msgs.Pose"),
    BUMP: ("std_msgs/msg/Empty", "gz.msgs.Empty"),
    IMAGE: ("sensor_msgs/msg/Image", "gz.msgs.Image"),
    CAMERA_INFO: ("sensor_msgs/msg/CameraInfo", "gz.msgs.CameraInfo"),
}
# Bridged only once a node subscribes. Until then Gazebo does not render the sensor.
_LAZY = (SCAN, ODOMETRY, IMAGE)


def in_gazebo(vehicle: str, *parts: str) -> str:
    return "/".join(("/model", vehicle, *parts))


def true_pose_topic(pose_noise: float) -> str:
    return TRUE_POSE if pose_noise else POSE


def list_topics(fleet: str, robots: Sequence[str], *, uav: bool, pose_noise: float) -> list[dict[str, Any]]:
    """`fleet` is the ROS namespace, with its leading slash."""
    entries = [_entry(CLOCK, f"{fleet}/{CLOCK}", f"/world/{WORLD}/{CLOCK}")]
    for robot in robots:
        for kind in (COMMAND, SCAN, ODOMETRY, POSE, BUMP):
            name = true_pose_topic(pose_noise) if kind == POSE else kind
            entries.append(_entry(kind, f"{fleet}/{robot}/{name}", in_gazebo(robot, kind)))
    for kind in (COMMAND, POSE, IMAGE, CAMERA_INFO) if uav else ():
        entries.append(_entry(kind, f"{fleet}/{UAV}/{kind}", in_gazebo(UAV, kind)))
    return entries


def _entry(kind: str, ros_topic: str, gz_topic: str) -> dict[str, Any]:
    return {
        "ros_topic_name": ros_topic,
        "gz_topic_name": gz_topic,
        "ros_type_name": _TYPES[kind][0],
        "gz_type_name": _TYPES[kind][1],
        "direction": "ROS_TO_GZ" if kind == COMMAND else "GZ_TO_ROS",
        "lazy": kind in _LAZY,
    }
