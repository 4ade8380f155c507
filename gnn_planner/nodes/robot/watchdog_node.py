"""The small process through which commands reach a base. It stops the base if the robot's node falls silent.

Its standard input is a socket to that node, so a kill shows at once and no command crosses the network twice.
"""

import select
import socket
import struct

from gnn_planner.driving.watchdog import Command, Watchdog
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.robot.velocity_publisher import VelocityPublisher

COMMAND = struct.Struct("4d")  # a `Command`. Each is answered with a byte: whether a base listens
_TICK = 0.02  # seconds
_LARGEST_READ = 4096 * COMMAND.size  # more than the socket holds


class WatchdogNode(PolledNode):
    exit_limit = 3  # less than its node waits for it

    def __init__(self) -> None:
        super().__init__("watchdog")
        base = map(self.read_parameter, ("command_topic", "command_type", "base_frame"))
        self._base, self._watchdog = VelocityPublisher(self, *base), Watchdog()
        self._socket = socket.socket(fileno=0)
        self._socket.setblocking(False)

    def poll(self, now: float) -> float:
        if select.select([self._socket], [], [], _TICK)[0]:
            self._take_commands()
        if velocity := self._watchdog.poll(self.now()):
            self._base.publish(velocity)
        return now

    def finish(self) -> int:
        self._base.stop()
        return 0

    def _take_commands(self) -> None:
        try:
            if data := self._socket.recv(_LARGEST_READ):
                self._watchdog.hear(Command(*COMMAND.unpack(data[-COMMAND.size :])))
                self._socket.send(bytes([self._base.is_heard()]))
                return
        except ConnectionError:
            pass
        self.running = False  # the node has ended
