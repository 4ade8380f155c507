"""Carries topics between Gazebo and ROS where `ros_gz_bridge` is not installed. It reads the same file."""

import os
from pathlib import Path
from typing import Any

import yaml
from gz.transport14 import Node as GazeboNode
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.simulation.bridge_messages import CONVERSIONS

_QOS = QoSProfile(depth=10)  # as `ros_gz_bridge` has it
_LAZY_CHECK = 0.2  # seconds


class BridgeNode(PolledNode):
    def __init__(self) -> None:
        super().__init__("bridge")
        self._gazebo = GazeboNode()
        self._waiting: list[tuple[dict[str, Any], Publisher]] = []
        for entry in yaml.safe_load(Path(self.read_parameter("config_file")).read_bytes()):
            if entry["direction"] == "ROS_TO_GZ":
                self._carry_to_gazebo(entry)
            else:
                kind = CONVERSIONS[entry["gz_type_name"]][1]
                self._waiting.append((entry, self.create_publisher(kind, entry["ros_topic_name"], _QOS)))

    def poll(self, now: float) -> float:
        for entry, publisher in list(self._waiting):
            if not entry["lazy"] or publisher.get_subscription_count():
                self._waiting.remove((entry, publisher))
                self._carry_to_ros(entry, publisher)
        return now + _LAZY_CHECK

    def finish(self) -> int:
        if not self.running:
            os._exit(0)  # Gazebo's threads would go on calling into an interpreter that is shutting down
        return 0

    def _carry_to_gazebo(self, entry: dict[str, Any]) -> None:
        gz_kind, ros_kind, fill = CONVERSIONS[entry["gz_type_name"]]
        publisher, message = self._gazebo.advertise(entry["gz_topic_name"], gz_kind), gz_kind()

        def carry(source: Any) -> None:
            fill(source, message)
            publisher.publish(message)

        self.listen(ros_kind, entry["ros_topic_name"], carry, _QOS)

    def _carry_to_ros(self, entry: dict[str, Any], publisher: Publisher) -> None:
        gz_kind, ros_kind, fill = CONVERSIONS[entry["gz_type_name"]]
        message = ros_kind()

        def carry(source: Any) -> None:  # on Gazebo's one receiving thread
            fill(source, message)
            publisher.publish(message)

        self._gazebo.subscribe(gz_kind, entry["gz_topic_name"], carry)
