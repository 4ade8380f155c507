"""Robot-to-robot packets on one topic for each map tile, so that traffic follows density, not fleet size.

DDS tells every process of each endpoint that is opened or closed, which costs as much as hundreds of packets
and takes a while. So endpoints are opened a little early, closed late, and only where they are needed.
"""

from collections.abc import Callable

from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from std_msgs.msg import UInt8MultiArray

from gnn_planner.fleet import names
from gnn_planner.nodes.messages import deserialise_packet, serialise_packet
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.qos import RADIO
from gnn_planner.traffic.link import Network, Tile
from gnn_planner.world.grid import Cell

_LINGER_STEPS = 4  # before a tile that is out of range is closed
_LEAD_CELLS = 2  # from a tile's edge, at which its publisher is opened


class Radio:
    def __init__(self, node: PolledNode, network: Network, on_packet: Callable[[bytes], None]) -> None:
        self._node, self._network, self._on_packet = node, network, on_packet
        self._subscriptions: dict[Tile, Subscription] = {}
        self._publishers: dict[Tile, Publisher] = {}
        self._wanted_at: dict[Tile, int] = {}  # step
        self._tuned: object = None

    def tune(self, tiles: frozenset[Tile], cell: Cell, step: int) -> None:
        """Listen to `tiles`, and be ready to send on those that a robot on `cell` could soon be in."""
        if self._tuned == (tiles, cell, step):
            return
        self._tuned = (tiles, cell, step)
        for tile in tiles - self._subscriptions.keys():
            self._subscriptions[tile] = self._node.listen(
                UInt8MultiArray, self._topic(tile), self._receive, RADIO, raw=True
            )
        rows, cols = (
            {(at + lead) // self._network.tile for lead in (-_LEAD_CELLS, _LEAD_CELLS)} for at in cell
        )
        for tile in tiles & {(row, col) for row in rows for col in cols}:
            self._publisher(tile)
        self._wanted_at.update(dict.fromkeys(tiles, step))
        for tile in [tile for tile, last in self._wanted_at.items() if step - last > _LINGER_STEPS]:
            del self._wanted_at[tile]
            self._node.destroy_subscription(self._subscriptions.pop(tile))
            if publisher := self._publishers.pop(tile, None):
                self._node.destroy_publisher(publisher)

    def send(self, tile: Tile, packet: bytes) -> None:
        self._publisher(tile).publish(serialise_packet(packet))

    def _publisher(self, tile: Tile) -> Publisher:
        if tile not in self._publishers:
            self._publishers[tile] = self._node.create_publisher(UInt8MultiArray, self._topic(tile), RADIO)
        return self._publishers[tile]

    def _topic(self, tile: Tile) -> str:
        return f"{self._network.fleet}/{names.radio_topic(tile)}"

    def _receive(self, serialised: bytes) -> None:
        self._on_packet(deserialise_packet(serialised))
