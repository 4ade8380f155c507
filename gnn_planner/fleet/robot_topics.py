"""The topics through which a real robot is driven. Relative names are in the robot's namespace."""

from typing import Annotated

from gnn_planner.errors import InputError
from gnn_planner.schema import schema
from gnn_planner.value_rules import OptionalTopic, Topic, is_topic, one_of

POSE_TYPES = ("Odometry", "PoseStamped", "PoseWithCovarianceStamped", "tf")
POSE_FRAMES = ("map", "odom")


@schema
class RobotTopics:
    command_topic: Topic = "cmd_vel"
    command_type: Annotated[str, one_of("Twist", "TwistStamped")] = "TwistStamped"
    scan_topic: Topic = "scan"
    pose_topic: str = "odom"  # unused with tf
    pose_type: Annotated[str, one_of(*POSE_TYPES)] = "Odometry"
    pose_frame: Annotated[str, one_of(*POSE_FRAMES)] = "odom"  # `odom` is counted from the robot's start pose
    odometry_topic: OptionalTopic = ""  # carries the pose on between map-frame poses that come seldom
    base_frame: str = "base_footprint"  # for tf, and for TwistStamped
    initial_pose_topic: OptionalTopic = ""  # see `initial_poses`

    def __post_init__(self) -> None:
        if self.pose_type != "tf" and not is_topic(self.pose_topic):
            raise InputError("pose_topic", f"{self.pose_topic[:60]!r} is not a ROS topic name")
        if self.odometry_topic and self.pose_type == "tf":
            raise InputError("odometry_topic", "tf includes odometry already; remove it")
        if self.pose_frame == "odom" and (self.odometry_topic or self.pose_type == "tf"):
            raise InputError("pose_frame", "it must be map, with tf or an odometry_topic")

    @property
    def in_use(self) -> dict[str, str]:
        """The topics that the robot uses, by their keys."""
        topics = {key: topic for key, topic in vars(self).items() if key.endswith("_topic") and topic}
        return {key: topic for key, topic in topics.items() if (key, self.pose_type) != ("pose_topic", "tf")}

    @property
    def reads_amcl(self) -> bool:
        return self.pose_type == "tf" or self.pose_topic.rpartition("/")[2] == "amcl_pose"

    @property
    def initial_poses(self) -> str:
        """The topic of initial poses. By default it is where the robot's AMCL listens, if it has one."""
        for topic, last in ((self.pose_topic, "amcl_pose"), (self.scan_topic, "scan")):
            if topic.rpartition("/")[2] == last:
                return self.initial_pose_topic or topic.removesuffix(last) + "initialpose"
        return self.initial_pose_topic or "initialpose"
