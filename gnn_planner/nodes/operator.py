"""A short-lived node through which a command gives orders, and learns from the reports what came of them."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Bool

from gnn_planner.fleet import names
from gnn_planner.nodes import messages
from gnn_planner.nodes.messages import RELIABLE
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.reports import HEARTBEAT, Report, Roster
from gnn_planner.world.frame import Pose

_LARGEST_FLEET = 10_000  # that a report is believed about

# Seconds
_TICK = 0.05
_REPEAT = 0.5  # between orders that have not been confirmed


@contextmanager
def connect(fleet: str, expected: Sequence[str] = ()) -> Iterator["Operator"]:
    quiet = ["--disable-external-lib-logs", "--disable-rosout-logs", "-p", "parameter_services:=false"]
    rclpy.init(args=["--ros-args", *quiet], signal_handler_options=SignalHandlerOptions.NO)
    try:
        operator = Operator(fleet, expected)
        yield operator
        operator.destroy_node()
    finally:
        rclpy.shutdown()


class Operator(PolledNode):
    """`expected` are the robots' names, if a fleet file has given them."""

    def __init__(self, fleet: str, expected: Sequence[str] = ()) -> None:
        super().__init__(f"operator_{os.getpid()}")
        self.fleet, self._expected = fleet, expected
        self.roster = Roster(self, fleet, self._on_report)
        self._followed, self._unread = "", deque[Report]()
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    @property
    def absent(self) -> list[str]:
        """The robots that have not been heard: by name if that is known, and otherwise by id."""
        if self._expected:
            return [name for name in self._expected if name not in self.roster.latest]
        reports = self.roster.latest.values()
        size = min(max((report.fleet_size for report in reports), default=0), _LARGEST_FLEET)
        return [f"id {robot}" for robot in sorted(set(range(size)) - {report.id for report in reports})]

    def wait(self, seconds: float, until: Callable[[], object] = bool) -> bool:
        """Take in reports. Returns whether `until` came true in time."""
        deadline = time.monotonic() + seconds
        while not until():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._spinner.spin_once(timeout_sec=min(left, _TICK))
        return True

    def call_roll(self, timeout: float) -> bool:
        return self.wait(timeout, self._roll_is_complete)

    def set_stop(self, stop: bool, timeout: float) -> list[str]:
        """Stop or resume the fleet. Returns the robots that did not confirm it."""
        publisher = self.create_publisher(Bool, names.in_fleet(self.fleet, names.STOP), RELIABLE)
        confirmed: set[str] = set()
        sent_at, sent_to = -math.inf, 0

        def unconfirmed() -> list[str]:
            return sorted(name for name, report in self.roster.latest.items() if report.stopped != stop)

        def order() -> bool:
            nonlocal sent_at, sent_to
            # Nothing is repeated for a robot that has resumed once: its next stop is somebody else's.
            owed = set(unconfirmed()) - confirmed
            confirmed.update(() if stop else self.roster.latest.keys() - owed)
            listeners = publisher.get_subscription_count() if stop else 0  # a stop waits for no report
            if listeners > sent_to or (owed and time.monotonic() >= sent_at + _REPEAT):
                sent_at, sent_to = time.monotonic(), listeners
                publisher.publish(Bool(data=stop))
            return self._roll_is_complete() and not owed

        self.wait(timeout, order)
        return [name for name in unconfirmed() if name not in confirmed] + self.absent

    def send_goal(self, robot: str, goal: Pose, timeout: float) -> Report | None:
        """Returns the robot's answer. From then on, `next_report` follows that robot."""
        topic = names.in_fleet(self.fleet, robot, names.GOAL)
        publisher = self.create_publisher(PoseStamped, topic, RELIABLE)
        message = messages.goal_message(goal)
        message.header.stamp = self.get_clock().now().to_msg()
        self._followed, deadline = robot, time.monotonic() + timeout
        while self.wait(deadline - time.monotonic(), publisher.get_subscription_count):
            publisher.publish(message)
            repeat_at = min(time.monotonic() + 2 * HEARTBEAT, deadline)
            while report := self.next_report(repeat_at - time.monotonic()):
                if report.request == messages.request_of(message):
                    return report
            if repeat_at == deadline:
                break
        return None

    def next_report(self, timeout: float) -> Report | None:
        return self._unread.popleft() if self.wait(timeout, lambda: self._unread) else None

    def _roll_is_complete(self) -> bool:
        return bool(self.roster.latest) and not self.absent

    def _on_report(self, report: Report, _: Report | None) -> None:
        if report.name == self._followed:
            self._unread.append(report)
