"""A robot's map-frame pose, from whichever topics the fleet file names."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time

from gnn_planner.driving.localiser import Spread
from gnn_planner.driving.odometry import Bookmark, LocalisedStream, Odometry
from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.fleet.members import Member
from gnn_planner.fleet.robot_topics import POSE_FRAMES
from gnn_planner.nodes.messages import check_map_frame, pose_of, request_of
from gnn_planner.nodes.polled import PolledNode, seconds_of
from gnn_planner.nodes.qos import RELIABLE
from gnn_planner.robot.restart_record import RestartRecord
from gnn_planner.world.frame import Pose

_AMCL_ERROR = 0.05  # metres and radians
_UNKNOWN: Spread = (0.5, 0.3)  # for a covariance that is not finite
_TYPES = {kind.__name__: kind for kind in (OdometryMessage, PoseStamped, PoseWithCovarianceStamped)}


class Reading(NamedTuple):
    pose: Pose  # in a frame in which it does not jump
    stamp: float
    origin: Pose  # of that frame, in the map
    spread: Spread | None  # as the localiser states it


class PoseInput:
    """Calls `on_pose(reading)`, and `on_located(request)` when it has taken an initial pose."""

    def __init__(
        self,
        node: PolledNode,
        member: Member,
        earlier: RestartRecord,
        on_pose: Callable[[Reading], None],
        on_located: Callable[[str], None],
    ) -> None:
        self._node, self._topics, self._on_pose, self._on_located = node, member.topics, on_pose, on_located
        self._name, self._misplaced = member.name, ""
        # tf carries no covariance, and AMCL is never as good as the default.
        least = max(member.base.pose_error, _AMCL_ERROR)
        self._usual_spread = self._spread = (least, least) if member.topics.reads_amcl else None
        topics, speeds = member.topics, (member.base.max_speed, member.base.max_turn_rate)
        self._tf = _listen_to_tf(node) if topics.pose_type == "tf" else None
        self._odometry: Odometry | None = None
        if topics.odometry_topic:
            self._odometry = Odometry(speeds, None)
            node.listen(OdometryMessage, topics.odometry_topic, self._on_stream, qos_profile_sensor_data)
        elif topics.pose_frame == "odom":
            self._odometry = Odometry(speeds, member.start, earlier.odometry)
        # With none, poses come from outside the robot, as in motion capture, and are used as they are.
        self._source = LocalisedStream(speeds) if self._tf else self._odometry
        if not self._tf:
            take = self._on_fix if topics.odometry_topic else self._on_stream
            node.listen(_TYPES[topics.pose_type], topics.pose_topic, take, qos_profile_sensor_data)
        self.initial_pose_topic = ""
        if self._source:
            self._source.lost = "it was lost before it restarted" if earlier.lost else ""
            topic = self.initial_pose_topic = node.resolve_topic_name(topics.initial_poses)
            node.listen(PoseWithCovarianceStamped, topic, self._on_initial_pose, RELIABLE)

    @property
    def lost(self) -> bool:
        return bool(self._source and self._source.lost)

    def bookmark(self, now: float) -> Bookmark | None:
        return self._odometry.bookmark(now) if self._odometry else None

    @property
    def fault(self) -> str:
        """Why the poses that come are not used, if they are not."""
        if self._source and self._source.lost:
            return f"{self._source.lost}; say where it is with `gnn-planner locate {self._name} X Y YAW`"
        return self._misplaced

    @property
    def awaited(self) -> str:
        """The topic to blame while no pose comes."""
        topics = self._topics
        if self._tf:
            return f"tf from {names.MAP_FRAME} to {topics.base_frame}"
        fixed = self._odometry and self._odometry.origin
        return self._node.resolve_topic_name((fixed and topics.odometry_topic) or topics.pose_topic)

    def poll(self) -> None:
        """tf has no callback, so it is asked every control period."""
        if self._tf and self._tf.can_transform(names.MAP_FRAME, self._topics.base_frame, Time()):
            found = self._tf.lookup_transform(names.MAP_FRAME, self._topics.base_frame, Time())
            message, shift = PoseStamped(header=found.header), found.transform.translation
            message.pose.position.x, message.pose.position.y = shift.x, shift.y
            message.pose.orientation = found.transform.rotation
            self._on_stream(message)

    def _on_stream(self, message: Any) -> None:
        if not self._topics.odometry_topic and self._is_misplaced(message):
            return
        pose, stamp = _read(message)
        if self._source and not self._source.update(pose, stamp, self._node.now()):
            return
        if not self._odometry:  # whose own covariance says nothing of its place in the map
            self._spread = _spread_of(message) or self._usual_spread
        self._on_pose(
            Reading(pose, stamp, (self._odometry and self._odometry.origin) or Pose(), self._spread)
        )

    def _on_fix(self, message: Any) -> None:
        if self._odometry and not self._is_misplaced(message):
            self._odometry.fix(*_read(message))
            self._spread = _spread_of(message) or self._usual_spread

    def _on_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        pose = pose_of(message.pose.pose)
        try:
            check_map_frame("initial pose", message.header.frame_id)
            if not math.isfinite(sum(pose)):
                raise InputError("initial pose", "it is not finite")
        except InputError as error:
            self._node.get_logger().warning(f"ignored an {error}")
            return
        if self._source and self._source.locate(pose, self._node.now()):
            self._on_located(request_of(message))

    def _is_misplaced(self, message: Any) -> bool:
        """Taken for a map-frame pose, odometry would put every robot at the map's origin."""
        frame = message.header.frame_id.rpartition("/")[2]
        wrong = frame in POSE_FRAMES and frame != self._topics.pose_frame
        self._misplaced = f"its pose is in the {frame} frame, but pose_frame says otherwise" if wrong else ""
        return wrong


def _read(message: Any) -> tuple[Pose, float]:
    return pose_of(getattr(message.pose, "pose", message.pose)), seconds_of(message.header.stamp)


def _spread_of(message: Any) -> Spread | None:
    """Along the covariance's longer axis. Zeros, as many nodes send, state nothing."""
    if (covariance := getattr(message.pose, "covariance", None)) is None:
        return None
    xx, xy, yy, turn = covariance[[0, 1, 7, 35]].tolist()
    if not math.isfinite(variance := (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)) or not math.isfinite(
        turn
    ):
        return _UNKNOWN
    return (math.sqrt(variance), math.sqrt(abs(turn))) if variance > 0 else None


def _listen_to_tf(node: PolledNode) -> Any:
    try:
        from tf2_ros import Buffer, TransformListener
    except ImportError as error:
        raise InputError("pose_type", "tf needs tf2_ros, which comes with a system ROS 2") from error
    buffer = Buffer()
    buffer.listener = TransformListener(buffer, node)  # it unsubscribes when it is collected
    return buffer
