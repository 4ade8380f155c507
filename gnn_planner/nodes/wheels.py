"""Velocity commands for a base."""

import math

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.time import Time

from gnn_planner.nodes.polled import PolledNode
from gnn_planner.perception.pose_filter import Velocity
from gnn_planner.robot.wiring import Wiring

# Seconds
_REST_PERIOD = 0.5  # between zero commands
_ACK_WAIT = 1.0


class Wheels:
    def __init__(self, node: PolledNode, wiring: Wiring) -> None:
        self._node, self._wiring = node, wiring
        self._stamped = wiring.command_type == "TwistStamped"
        self._publisher = node.create_publisher(
            TwistStamped if self._stamped else Twist, wiring.command_topic, 1
        )
        self._moved_at = self._sent_at = -math.inf

    def send(self, velocity: Velocity, now: float) -> None:
        if any(velocity):
            self._moved_at = now
        if now < self._moved_at + _REST_PERIOD or now >= self._sent_at + _REST_PERIOD:
            self._sent_at = now
            self._publish(velocity)

    def stop(self) -> None:
        """Before the process ends: many bases keep their last velocity."""
        self._publish(Velocity())
        self._publisher.wait_for_all_acked(Duration(seconds=_ACK_WAIT))

    def complaint(self) -> str:
        """Why commands cannot reach the base, if they cannot."""
        if self._publisher.get_subscription_count():
            return ""
        topic, kind = self._publisher.topic_name, self._wiring.command_type
        for other in self._node.get_subscriptions_info_by_topic(topic):
            if (wanted := other.topic_type.rpartition("/")[2]) != kind:
                return f"the base takes {wanted} on {topic}, but command_type is {kind}"
        return f"no base listens on {topic}"

    def _publish(self, velocity: Velocity) -> None:
        message = twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = map(float, velocity)
        if self._stamped:
            message, simulated = TwistStamped(twist=twist), self._node.simulated_time
            stamp = self._node.get_clock().now() if simulated is None else Time(seconds=simulated)
            message.header.stamp, message.header.frame_id = stamp.to_msg(), self._wiring.base_frame
        self._publisher.publish(message)
