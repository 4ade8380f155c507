"""The topics through which a real robot is driven. Relative names are in the robot's namespace."""

from dataclasses import dataclass

from gnn_planner.errors import check_choice

COMMAND_TYPES = ("Twist", "TwistStamped")
POSE_TYPES = ("Odometry", "PoseStamped", "PoseWithCovarianceStamped", "tf")
POSE_FRAMES = ("map", "odom")


@dataclass(frozen=True, kw_only=True)
class RobotTopics:
    command_topic: str = "cmd_vel"
    command_type: str = "TwistStamped"
    scan_topic: str = "scan"
    pose_topic: str = "odom"  # unused with tf
    pose_type: str = "Odometry"
    pose_frame: str = "odom"  # `map`, or `odom`: counted from the robot's start pose
    odometry_topic: str = ""  # carries the pose on between map-frame poses that come seldom, as AMCL's do
    base_frame: str = "base_footprint"  # for tf, and for TwistStamped
    initial_pose_topic: str = ""  # see `initial_poses`

    def __post_init__(self) -> None:
        choices = {"command_type": COMMAND_TYPES, "pose_type": POSE_TYPES, "pose_frame": POSE_FRAMES}
        for name, allowed in choices.items():
            check_choice(name, getattr(self, name), allowed)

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
