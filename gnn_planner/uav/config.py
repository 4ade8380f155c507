"""The UAV of a fleet file, in metres and radians. Relative topics are in the UAV's namespace."""

import math
from typing import Annotated

from gnn_planner.errors import InputError
from gnn_planner.schema import schema
from gnn_planner.value_rules import (
    NotNegative,
    Number,
    OptionalTopic,
    Positive,
    expect,
    listed,
    one_of,
    require,
)

STRAIGHT_DOWN = (0.0, 0.0, 0.0, 0.0, math.pi / 2, 0.0)  # the top of the image is the vehicle's front

_Pose = Annotated[tuple[Number, ...], listed("6 numbers", [0, 6]), expect("6 finite numbers")]
_Colour = Annotated[tuple[NotNegative, ...], listed("[red, green, blue]", [3])]  # only their ratios count
_FENCE = "[least x, least y, greatest x, greatest y]"
_POSE_TYPES = ("PoseStamped", "PoseWithCovarianceStamped", "Odometry")


@schema
class Uav:
    image_type: Annotated[str, one_of("Image", "CompressedImage")] = "Image"
    image_topic: OptionalTopic = ""  # by default `image`, or `image/compressed` for a CompressedImage
    camera_info_topic: OptionalTopic = "camera_info"
    pose_topic: OptionalTopic = "pose"  # in the map frame, whose floor is z = 0
    pose_type: Annotated[str, one_of(*_POSE_TYPES)] = "PoseStamped"
    match: Annotated[str, one_of("stamp", "arrival")] = "stamp"  # how images are paired with poses
    fixed_pose: _Pose = ()  # x, y, z, roll, pitch and yaw; it stands in for the pose topic
    # The same, of the camera on the vehicle. Unturned, it looks along x with z up.
    mount: Annotated[_Pose, listed("6 finite numbers", [6])] = STRAIGHT_DOWN
    wall_height: NotNegative = 0.3  # of the tallest obstacle
    floor_colour: Annotated[_Colour, require(any, "is black, which has no hue")] = (255.0, 255.0, 255.0)
    fly: bool = False
    setpoint_topic: OptionalTopic = "setpoint"
    geofence: Annotated[tuple[Number, ...], listed(_FENCE, [0, 4])] = ()
    altitude: Positive = 2.5
    speed: Positive = 0.5  # of the setpoint

    def __post_init__(self) -> None:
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
            raise InputError("geofence", f"flight needs one, as {_FENCE}")
        if self.altitude <= self.wall_height:
            raise InputError("altitude", f"{self.altitude:g} m is not above the wall_height")
