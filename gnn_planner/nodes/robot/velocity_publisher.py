"""The topic on which a base takes its velocity."""

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.time import Time

from gnn_planner.nodes.polled import PolledNode

_ACK_WAIT = 1.0  # seconds


class VelocityPublisher:
    def __init__(self, node: PolledNode, command_topic: str, command_type: str, base_frame: str) -> None:
        self._node, self._kind, self._base_frame = node, command_type, base_frame
        self._stamped = command_type == "TwistStamped"
        self._publisher = node.create_publisher(TwistStamped if self._stamped else Twist, command_topic, 1)
        self.name: str = self._publisher.topic_name

    def is_heard(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def why_unheard(self) -> str:
        for other in self._node.get_subscriptions_info_by_topic(self.name):
            if (wanted := other.topic_type.rpartition("/")[2]) != self._kind:
                return f"the base takes {wanted} on {self.name}, but command_type is {self._kind}"
        return f"no base listens on {self.name}"

    def publish(self, velocity: tuple[float, float, float] = (0.0, 0.0, 0.0)) -> None:
        message = twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = velocity
        if self._stamped:
            message, simulated = TwistStamped(twist=twist), self._node.simulated_time
            stamp = self._node.get_clock().now() if simulated is None else Time(seconds=simulated)
            message.header.stamp, message.header.frame_id = stamp.to_msg(), self._base_frame
        self._publisher.publish(message)

    def stop(self) -> None:
        """Before the process ends: many bases keep their last velocity."""
        self.publish()
        self._publisher.wait_for_all_acked(Duration(seconds=_ACK_WAIT))
