"""Gets a stop through before this process's own DDS participant has discovered the robots.

Fast DDS announces a new participant just before it starts to listen, and each peer answers only once.
An answer that comes in between is lost, and that peer's next announcement is up to 3 s away. With peers on
the same machine that is common. So several participants try, and the one that sees most sends.
"""

import math
from collections.abc import Collection

import rclpy
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Bool

from gnn_planner.bringup.scouts import SECOND_LOOK
from gnn_planner.fleet import names
from gnn_planner.nodes.operator.finder import running_fleets
from gnn_planner.nodes.operator.stop_order import STOP_REPEAT
from gnn_planner.nodes.qos import RELIABLE

_MOST_TRIES = 14
_ENOUGH_AGREE = 4  # tries that see all that any does. Each more would load a network with its discovery
_TRY_PERIOD = 0.07  # seconds


class EarlyStops:
    """With no `fleet`, it stops every one that it sees."""

    def __init__(self, fleet: str, now: float) -> None:
        self._fleet, self._end_at = fleet, now + SECOND_LOOK
        self._tries: list[Node] = []
        self._publishers: dict[str, tuple[int, Publisher]] = {}  # by fleet, after the listeners that it saw
        self._tried_at, self._sent_at = now, -math.inf

    def poll(self, now: float, reached: Collection[str]) -> None:
        """The fleets that are `reached` are left to the caller."""
        if now > self._end_at:
            return
        views = [self._count_listeners(node) for node in self._tries]
        for node, view in zip(self._tries, views, strict=True):
            for fleet, listeners in view.items():
                if listeners > self._publishers.get(fleet, (0,))[0]:
                    topic, self._sent_at = names.in_fleet(fleet, names.STOP), -math.inf
                    self._publishers[fleet] = (listeners, node.create_publisher(Bool, topic, RELIABLE))
        if now >= self._sent_at + STOP_REPEAT:
            self._sent_at = now
            for fleet in self._publishers.keys() - reached:
                self._publishers[fleet][1].publish(Bool(data=True))
        best = {fleet: listeners for fleet, (listeners, _) in self._publishers.items()}
        settled = best and (self._fleet or views.count(best) >= _ENOUGH_AGREE)
        if not settled and len(self._tries) < _MOST_TRIES and now >= self._tried_at + _TRY_PERIOD:
            self._tried_at = now
            self._tries.append(_new_participant())

    def close(self) -> None:
        """Otherwise the robots would keep the participants on their books for 20 s."""
        for node in self._tries:
            node.destroy_node()
            node.context.shutdown()

    def _count_listeners(self, node: Node) -> dict[str, int]:
        fleets = [self._fleet] if self._fleet else running_fleets(node)
        counts = {fleet: node.count_subscribers(names.in_fleet(fleet, names.STOP)) for fleet in fleets}
        return {fleet: count for fleet, count in counts.items() if count}


def _new_participant() -> Node:
    rclpy.init(context=(context := rclpy.Context()), signal_handler_options=SignalHandlerOptions.NO)
    return Node("early_stop", context=context, enable_rosout=False, start_parameter_services=False)
