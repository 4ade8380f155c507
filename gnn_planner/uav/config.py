"""The UAV of a fleet file, in metres and radians. Relative topics are in the UAV's namespace."""

import math
from dataclasses import dataclass

from gnn_planner.errors import InputError, check_choice

IMAGE_TYPES = ("Image", "CompressedImage")
POSE_TYPES = ("PoseStamped", "PoseWithCovarianceStamped", "Odometry")
MATCHES = ("stamp", "arrival")
STRAIGHT_DOWN = (0.0, 0.0, 0.0, 0.0, math.pi / 2, 0.0)  # the top of the image is the vehicle's front

_LENGTHS = {"mount": (6,), "floor_colour": (3,), "fixed_pose": (0, 6), "geofence": (0, 4)}


@dataclass(frozen=True, kw_only=True)
class Uav:
    image_type: str = "Image"
    image_topic: str = ""  # by default `image`, or `image/compressed` for a CompressedImage
    camera_info_topic: str = "camera_info"
    pose_topic: str = "pose"  # in the map frame, whose floor is z = 0
    pose_type: str = "PoseStamped"
    match: str = "stamp"  # pairs images with poses; `arrival` if two machines stamp them
    fixed_pose: tuple[float, ...] = ()  # x, y, z, roll, pitch, yaw: stands in for the pose topic
    # x, y, z, roll, pitch, yaw of the camera on the vehicle. Unturned, it looks along x with z up.
    mount: tuple[float, ...] = STRAIGHT_DOWN
    wall_height: float = 0.3  # of the tallest obstacle
    floor_colour: tuple[float, ...] = (255.0, 255.0, 255.0)  # red, green, blue; only their ratios count
    fly: bool = False
    setpoint_topic: str = "setpoint"
    geofence: tuple[float, ...] = ()  # least x, least y, greatest x, greatest y
    altitude: float = 2.5
    speed: float = 0.5  # of the setpoint

    def __post_init__(self) -> None:
        for name, allowed in {"image_type": IMAGE_TYPES, "pose_type": POSE_TYPES, "match": MATCHES}.items():
            check_choice(name, getattr(self, name), allowed)
        for name, lengths in _LENGTHS.items():
            numbers = tuple(map(float, getattr(self, name)))
            if len(numbers) not in lengths or not all(map(math.isfinite, numbers)):
                raise InputError(name, f"it takes {lengths[-1]} finite numbers")
            object.__setattr__(self, name, numbers)
        for name in ("altitude", "speed"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(name, f"{getattr(self, name)} is not a positive number")
        if not 0 <= self.wall_height < math.inf:
            raise InputError("wall_height", f"{self.wall_height} is not a height in metres")
        if min(self.floor_colour) < 0 or max(self.floor_colour) == 0:
            raise InputError("floor_colour", "it takes red, green and blue from 0 to 255, not all 0")
        if self.fly:
            self._check_flight()

    @property
    def images(self) -> str:
        """The topic of the images."""
        return self.image_topic or ("image" if self.image_type == "Image" else "image/compressed")

    def _check_flight(self) -> None:
        if self.fixed_pose:
            raise InputError("fly", "a camera with a fixed_pose cannot fly")
        if not self.geofence or self.geofence[0] > self.geofence[2] or self.geofence[1] > self.geofence[3]:
            raise InputError("geofence", "flight needs one, as [least x, least y, greatest x, greatest y]")
        if self.altitude <= self.wall_height:
            raise InputError("altitude", f"{self.altitude:g} m is not above the wall_height")
