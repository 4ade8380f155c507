"""A short-lived node through which a command gives orders, and learns from the reports what came of them."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from gnn_planner.fleet import names
from gnn_planner.nodes import messages
from gnn_planner.nodes.operator.roll_call import absent_robots
from gnn_planner.nodes.operator.stop_order import StopOrder
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.qos import RELIABLE
from gnn_planner.nodes.reports import HEARTBEAT, Report, Roster
from gnn_planner.world.frame import Pose
from gnn_planner.world.goal import Goal

# Seconds
_TICK = 0.05
_DISCOVERY = 2.0  # by which DDS can show one process later than another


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
        return absent_robots(self.roster.latest.values(), self._expected)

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
        order = StopOrder(self, self.fleet, self.roster, stop=stop)
        self.wait(timeout, lambda: not order.repeat() and self._roll_is_complete())
        return order.repeat() + self.absent

    def send_goal(self, robot: str, goal: Goal, timeout: float) -> Report | None:
        """Returns the robot's answer. From then on, `next_report` follows that robot."""
        topic = names.in_fleet(self.fleet, robot, names.GOAL)
        return self._ask(robot, topic, messages.goal_message(goal), timeout)

    def send_initial_pose(self, robot: Report, pose: Pose, timeout: float) -> Report | None:
        self.wait(_DISCOVERY)  # of AMCL, which listens too and does not answer
        return self._ask(robot.name, robot.initial_pose_topic, messages.initial_pose_message(pose), timeout)

    def next_report(self, timeout: float) -> Report | None:
        return self._unread.popleft() if self.wait(timeout, lambda: self._unread) else None

    def _roll_is_complete(self) -> bool:
        return bool(self.roster.latest) and not self.absent

    def _ask(self, robot: str, topic: str, message: Any, timeout: float) -> Report | None:
        publisher = self.create_publisher(type(message), topic, RELIABLE)
        message.header.stamp = self.get_clock().now().to_msg()
        self._followed, deadline = robot, time.monotonic() + timeout
        while self.wait(deadline - time.monotonic(), publisher.get_subscription_count):
            publisher.publish(message)
            repeat_at = min(time.monotonic() + 2 * HEARTBEAT, deadline)
            while report := self.next_report(repeat_at - time.monotonic()):
                if report.request == messages.request_of(message):
                    publisher.wait_for_all_acked(Duration(seconds=2 * HEARTBEAT))
                    return report
            if repeat_at == deadline:
                break
        return None

    def _on_report(self, report: Report, _: Report | None) -> None:
        if report.name == self._followed:
            self._unread.append(report)
