"""Robot-to-robot frames on one topic for each map tile, so that traffic follows density, not fleet size."""

from collections.abc import Callable
from dataclasses import dataclass

from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from std_msgs.msg import UInt8MultiArray

from gnn_planner.nodes import names
from gnn_planner.nodes.messages import RADIO, pack_frame, unpack_frame
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.robot.signals import Tile

# DDS tells every process of each topic opened or closed, so a robot on a tile's edge must not flap.
_LINGER_STEPS = 8


@dataclass
class _Channel:
    publisher: Publisher  # opened with the subscription, so that it has matched before the robot is there
    subscription: Subscription
    wanted_at: int  # step


class Radio:
    def __init__(self, node: PolledNode, fleet: str, on_frame: Callable[[bytes], None]) -> None:
        self._node, self._fleet, self._on_frame = node, fleet, on_frame
        self._channels: dict[Tile, _Channel] = {}

    def tune(self, tiles: frozenset[Tile], step: int) -> None:
        """Listen to these tiles, and close those that have not been wanted for some steps."""
        for tile in tiles - self._channels.keys():
            topic = f"{self._fleet}/{names.radio_topic(tile)}"
            publisher = self._node.create_publisher(UInt8MultiArray, topic, RADIO)
            subscription = self._node.listen(UInt8MultiArray, topic, self._receive, RADIO, raw=True)
            self._channels[tile] = _Channel(publisher, subscription, step)
        for tile, channel in list(self._channels.items()):
            if tile in tiles:
                channel.wanted_at = step
            elif step - channel.wanted_at > _LINGER_STEPS:
                self._node.destroy_publisher(channel.publisher)
                self._node.destroy_subscription(channel.subscription)
                del self._channels[tile]

    def send(self, tile: Tile, frame: bytes) -> None:
        """`tile` is one of those tuned to."""
        self._channels[tile].publisher.publish(pack_frame(frame))

    def _receive(self, serialised: bytes) -> None:
        self._on_frame(unpack_frame(serialised))
