"""The UAV's inputs: pictures, each paired with the calibration and the pose at which it was taken."""

import math
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from gnn_planner.errors import InputError
from gnn_planner.nodes.polled import PolledNode, seconds_of
from gnn_planner.nodes.qos import NEWEST
from gnn_planner.uav.camera import Camera, Pose3
from gnn_planner.uav.camera_images import decode_compressed, decode_raw
from gnn_planner.uav.camera_track import Track
from gnn_planner.uav.config import Uav

_TYPES = {
    kind.__name__: kind for kind in (Image, CompressedImage, PoseStamped, PoseWithCovarianceStamped, Odometry)
}
_POSES = QoSProfile(depth=64, reliability=ReliabilityPolicy.BEST_EFFORT)
# Seconds
_POSE_WAIT = 1.0  # of a picture, for the pose that follows it
_STALE_POSE, _STALE_IMAGE = 1.0, 5.0


class Picture(NamedTuple):
    image: np.ndarray  # RGB
    camera: Camera
    pose: Pose3  # of the camera link
    stamp: Any


class CameraFeed:
    def __init__(self, node: PolledNode, uav: Uav) -> None:
        self._node, self._uav = node, uav
        self._mount, self._track = Pose3.from_angles(uav.mount), Track()
        self._vehicle = Pose3.from_angles(uav.fixed_pose) if uav.fixed_pose else None
        self._info: CameraInfo | None = None
        self._calibration: tuple[tuple[Any, ...], Camera] | None = None
        self._waiting: tuple[Any, float] | None = None  # an image, and when it came
        self._image_at, self._pose_at = -math.inf, math.inf if uav.fixed_pose else -math.inf
        node.listen(_TYPES[uav.image_type], uav.images, self._on_image, NEWEST)
        node.listen(CameraInfo, uav.camera_info_topic, lambda info: setattr(self, "_info", info), NEWEST)
        if not uav.fixed_pose:
            node.listen(_TYPES[uav.pose_type], uav.pose_topic, self._on_pose, _POSES)

    def vehicle(self, now: float) -> Pose3 | None:
        """Its latest pose, unless that is stale."""
        return self._vehicle if now < self._pose_at + _STALE_POSE else None

    def missing(self, now: float) -> list[str]:
        silent = {
            self._uav.images: now > self._image_at + _STALE_IMAGE,
            self._uav.camera_info_topic: self._info is None,
            self._uav.pose_topic: self.vehicle(now) is None,
        }
        return [topic for topic, is_silent in silent.items() if is_silent]

    def take(self, now: float) -> Picture | None:
        """The next picture, if one is ready. Raises `InputError` for one that is of no use."""
        if self._waiting is None or self._info is None:
            return None
        message, came_at = self._waiting
        time = self._time_of(message, came_at)
        if not (self._uav.fixed_pose or self._track.reaches(time) or now > came_at + _POSE_WAIT):
            return None
        self._waiting = None
        vehicle = self._vehicle if self._uav.fixed_pose else self._track.at(time)
        if vehicle is None:
            raise InputError("image", "no pose is of its time; if two clocks stamp them, set match: arrival")
        camera = self._camera(self._info)
        return Picture(read_image(message), camera, vehicle.compose(self._mount), message.header.stamp)

    def _camera(self, info: CameraInfo) -> Camera:
        calibration = read_calibration(info)
        if self._calibration is None or self._calibration[0] != calibration:
            self._calibration = calibration, Camera(*calibration)
        return self._calibration[1]

    def _time_of(self, message: Any, came_at: float) -> float:
        return seconds_of(message.header.stamp) if self._uav.match == "stamp" else came_at

    def _on_image(self, message: Any) -> None:
        now = self._image_at = self._node.now()
        # One that is waiting for its pose stays: if poses always lag, its successor would wait too.
        waiting = self._waiting
        if waiting is None or self._uav.fixed_pose or self._track.reaches(self._time_of(*waiting)):
            self._waiting = message, now
        self._node.wake_at = now

    def _on_pose(self, message: Any) -> None:
        if (pose := read_pose(message)) is not None:
            self._vehicle, self._pose_at = pose, self._node.now()
            self._track.add(self._time_of(message, self._pose_at), pose)
            if self._waiting:
                self._node.wake_at = self._pose_at


def read_image(message: Image | CompressedImage) -> np.ndarray:
    if isinstance(message, CompressedImage):
        return decode_compressed(message.data)
    shape = message.width, message.height, message.step
    return decode_raw(message.data, message.encoding, *shape, big_endian=bool(message.is_bigendian))


def read_calibration(info: CameraInfo) -> tuple[Any, ...]:
    """The arguments of `Camera`, for the part of the sensor that is in use."""
    matrix, window = [float(value) for value in info.k], info.roi
    matrix[2], matrix[5] = matrix[2] - window.x_offset, matrix[5] - window.y_offset
    size = window.width or info.width, window.height or info.height
    return size, matrix, list(info.d), info.distortion_model


def read_pose(message: PoseStamped | PoseWithCovarianceStamped | Odometry) -> Pose3 | None:
    """None for one that holds no numbers, as motion capture sends when it loses the vehicle."""
    pose = message.pose if isinstance(message, PoseStamped) else message.pose.pose
    place, turn = pose.position, pose.orientation
    position, xyzw = (place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w)
    usable = math.hypot(*position) < 1e8 and 0.5 < math.hypot(*xyzw) < 2
    return Pose3.from_quaternion(position, xyzw) if usable else None
