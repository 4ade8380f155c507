"""Prints the name of each fleet that it can see, as it appears."""

from rclpy.node import Node

from gnn_planner.bringup.scouts import SECOND_LOOK
from gnn_planner.fleet import names
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.streams import ignore_closed_pipes

_PERIOD = 0.02  # seconds


class FinderNode(PolledNode):
    """It ends `timeout` seconds after it is up. A `fleet` that is named needs no search."""

    def __init__(self) -> None:
        super().__init__("finder")
        ignore_closed_pipes()
        self._named = self.read_parameter("fleet", "")
        self._end_at = self.now() + self.read_parameter("timeout")
        self._found: set[str] = set()

    def poll(self, now: float) -> float:
        for fleet in ({self._named} if self._named else running_fleets(self)) - self._found:
            if not self._found and not self._named:
                self._end_at = max(self._end_at, now + SECOND_LOOK)
            self._found.add(fleet)
            self.on_fleet(fleet)
        self.running = self.running and now < self._end_at
        return now + _PERIOD

    def on_fleet(self, fleet: str) -> None:
        print(fleet, flush=True)


def running_fleets(node: Node) -> set[str]:
    fleets = set()
    for topic, kinds in node.get_topic_names_and_types():
        fleet, _, last = topic.strip("/").rpartition("/")
        ours = last == names.REPORTS and "diagnostic_msgs/msg/DiagnosticArray" in kinds
        if ours and names.is_name(fleet) and node.count_publishers(topic):
            fleets.add(fleet)
    return fleets
