"""Prints the name of each fleet that it can see, as it appears."""

from gnn_planner.fleet import names
from gnn_planner.nodes.polled import PolledNode

_PERIOD = 0.05  # seconds


class FinderNode(PolledNode):
    def __init__(self) -> None:
        super().__init__("finder")
        self._found: set[str] = set()

    def poll(self, now: float) -> float:
        for topic, kinds in self.get_topic_names_and_types():
            fleet, _, last = topic.strip("/").rpartition("/")
            ours = fleet and last == names.REPORTS and "diagnostic_msgs/msg/DiagnosticArray" in kinds
            if ours and fleet not in self._found and self.count_publishers(topic):
                self._found.add(fleet)
                print(fleet, flush=True)
        return now + _PERIOD
