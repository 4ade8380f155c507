"""A robot's map-frame pose, from whichever topics its wiring names."""

from collections import deque
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time

from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.fleet.members import Member
from gnn_planner.nodes.messages import pose_of
from gnn_planner.nodes.polled import PolledNode, seconds_of
from gnn_planner.robot.wiring import POSE_FRAMES
from gnn_planner.world.frame import Pose

_TYPES = {kind.__name__: kind for kind in (Odometry, PoseStamped, PoseWithCovarianceStamped)}
_ODOMETRY_KEPT = 256  # poses, to match a late fix with


class PoseInput:
    """Calls `on_pose(pose, stamp)`. A stream of poses is placed in the map by the start pose, or by fixes."""

    def __init__(self, node: PolledNode, member: Member, on_pose: Callable[[Pose, float], None]) -> None:
        self.fault = ""
        self._node, self._wiring, self._on_pose = node, member.wiring, on_pose
        wiring = member.wiring
        self._anchor = member.start if wiring.pose_frame == "odom" else Pose()  # the stream's origin
        self._odometry: deque[tuple[float, Pose]] = deque(maxlen=_ODOMETRY_KEPT)
        self._tf = _listen_to_tf(node) if wiring.pose_type == "tf" else None
        if self._tf:
            return
        kind, qos = _TYPES[wiring.pose_type], qos_profile_sensor_data
        if wiring.odometry_topic:
            self._anchor = None
            node.listen(kind, wiring.pose_topic, self._on_fix, qos)
            node.listen(Odometry, wiring.odometry_topic, self._on_stream, qos)
        else:
            node.listen(kind, wiring.pose_topic, self._on_stream, qos)

    @property
    def awaited(self) -> str:
        """The topic to blame while no pose comes."""
        wiring = self._wiring
        if self._tf:
            return f"tf from {names.MAP_FRAME} to {wiring.base_frame}"
        return self._node.resolve_topic_name((self._anchor and wiring.odometry_topic) or wiring.pose_topic)

    def poll(self) -> None:
        """tf has no callback, so it is asked every control period."""
        if self._tf and self._tf.can_transform(names.MAP_FRAME, self._wiring.base_frame, Time()):
            found = self._tf.lookup_transform(names.MAP_FRAME, self._wiring.base_frame, Time())
            message, shift = PoseStamped(header=found.header), found.transform.translation
            message.pose.position.x, message.pose.position.y = shift.x, shift.y
            message.pose.orientation = found.transform.rotation
            self._on_stream(message)

    def _on_stream(self, message: Any) -> None:
        if not self._wiring.odometry_topic and self._is_misplaced(message):
            return
        stamp, pose = _read(message)
        self._odometry.append((stamp, pose))
        if self._anchor:
            self._on_pose(self._anchor.compose(pose), stamp)

    def _on_fix(self, message: Any) -> None:
        """AMCL stamps a fix like the scan it came from. Any other stamp matches the last odometry."""
        if self._is_misplaced(message) or not self._odometry:
            return
        (stamp, fix), odometry = _read(message), self._odometry
        then = (
            min(odometry, key=lambda entry: abs(entry[0] - stamp)) if stamp > odometry[0][0] else odometry[-1]
        )
        self._anchor = fix.compose(then[1].inverse())

    def _is_misplaced(self, message: Any) -> bool:
        """Taken for a map-frame pose, odometry would put every robot at the map's origin."""
        frame = message.header.frame_id.rpartition("/")[2]
        wrong = frame in POSE_FRAMES and frame != self._wiring.pose_frame
        self.fault = f"its pose is in the {frame} frame, but pose_frame says otherwise" if wrong else ""
        return wrong


def _read(message: Any) -> tuple[float, Pose]:
    return seconds_of(message.header.stamp), pose_of(getattr(message.pose, "pose", message.pose))


def _listen_to_tf(node: PolledNode) -> Any:
    try:
        from tf2_ros import Buffer, TransformListener
    except ImportError as error:
        raise InputError("pose_type", "tf needs tf2_ros, which comes with a system ROS 2") from error
    buffer = Buffer()
    buffer.listener = TransformListener(buffer, node)  # it unsubscribes when it is collected
    return buffer
