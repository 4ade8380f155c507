"""A robot's end of its watchdog. Each of the two processes stops the base if the other fails."""

import math
import socket
import subprocess
from contextlib import suppress

from gnn_planner.bringup.processes import node_process
from gnn_planner.bringup.supervisor import start_process, stop_processes
from gnn_planner.driving.commands import Velocity
from gnn_planner.driving.watchdog import SILENCE
from gnn_planner.fleet.robot_topics import RobotTopics
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.robot.velocity_publisher import VelocityPublisher
from gnn_planner.nodes.robot.watchdog_node import COMMAND

_CHECK_PERIOD = 1.0  # seconds between looks at why no base listens


class Wheels:
    def __init__(self, node: PolledNode, topics: RobotTopics) -> None:
        # This process sends nothing but zeros on it.
        self._base = VelocityPublisher(node, topics.command_topic, topics.command_type, topics.base_frame)
        self._process = node_process(
            "watchdog",
            "watchdog",
            node.get_namespace(),
            {},
            command_topic=self._base.name,
            command_type=topics.command_type,
            base_frame=topics.base_frame,
            sim_clock=node.simulated_time is not None,
            fleet=node.read_parameter("fleet", "fleet"),
            parameter_services=False,
        )
        self._base_listens = False
        self._unheard = ("", -math.inf)  # why no base listens, and when to look again
        self._start()

    def check(self, now: float) -> str:
        """Why commands cannot reach the base, if they cannot. Call it before each `send`."""
        with suppress(BlockingIOError, ConnectionError):
            if answers := self._socket.recv(65536):
                self._base_listens, self._unanswered_since = bool(answers[-1]), math.inf
        if self._watchdog.poll() is not None:
            self._socket.close()
            self._start()
        if now - self._unanswered_since > SILENCE:
            self._base.publish()
            return "its watchdog process is not answering"
        if self._base_listens:
            return ""
        if now >= self._unheard[1]:
            self._unheard = (self._base.why_unheard(), now + _CHECK_PERIOD)
        return self._unheard[0]

    def send(self, velocity: Velocity, now: float) -> None:
        self._unanswered_since = min(self._unanswered_since, now)
        with suppress(BlockingIOError, ConnectionError):  # `check` notices
            self._socket.send(COMMAND.pack(now, *velocity))

    def stop(self) -> None:
        self._socket.close()
        self._base.stop()
        stop_processes([self._watchdog])

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._unanswered_since = -math.inf
        with theirs:  # a session of its own keeps it out of reach of Ctrl-Z, and of a kill of the whole job
            self._watchdog: subprocess.Popen = start_process(
                self._process, stdin=theirs, start_new_session=True
            )
