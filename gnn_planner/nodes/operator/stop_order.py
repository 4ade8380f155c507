"""A fleet stop or a resume, sent until the robots' reports confirm it."""

import math
import time

from std_msgs.msg import Bool

from gnn_planner.fleet import names
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.qos import RELIABLE
from gnn_planner.nodes.reports import Roster

# Seconds between repeats. DDS would resend a lost message only after 3 s.
STOP_REPEAT, _RESUME_REPEAT = 0.1, 0.5


class StopOrder:
    def __init__(self, node: PolledNode, fleet: str, roster: Roster, *, stop: bool) -> None:
        self._publisher = node.create_publisher(Bool, names.in_fleet(fleet, names.STOP), RELIABLE)
        self._roster, self._stop = roster, stop
        self._resumed: set[str] = set()
        self._sent_at, self._sent_to = -math.inf, 0

    def repeat(self) -> list[str]:
        """Call it often. Returns the robots that are heard, and have not confirmed."""
        reports, stop = self._roster.latest, self._stop
        # Nothing is repeated for a robot that has resumed once: its next stop is somebody else's.
        owed = {name for name, report in reports.items() if report.stopped != stop} - self._resumed
        self._resumed.update(() if stop else reports.keys() - owed)
        listeners = self._publisher.get_subscription_count() if stop else 0  # a stop waits for no report
        due = time.monotonic() >= self._sent_at + (STOP_REPEAT if stop else _RESUME_REPEAT)
        if listeners > self._sent_to or (due and (owed or (listeners and not reports))):
            self._sent_at, self._sent_to = time.monotonic(), listeners
            self._publisher.publish(Bool(data=stop))
        return sorted(owed)
