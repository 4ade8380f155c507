"""One robot's process. It hosts the `Robot` state machine and makes no decision of its own."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid

from gnn_planner.decision.settings import Settings
from gnn_planner.nodes import messages, names
from gnn_planner.nodes.kernels import load_kernels
from gnn_planner.nodes.messages import LATCHED, RELIABLE
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.radio import Radio
from gnn_planner.policy.model import Model
from gnn_planner.robot.link import Network
from gnn_planner.robot.robot import Robot
from gnn_planner.robot.timing import Timing

_STATUS_PERIOD = 1.0  # seconds


class OnboardNode(PolledNode):
    def __init__(self) -> None:
        super().__init__("onboard")
        self._id = self.read_parameter("id")
        goal_x, goal_y = self.read_parameter("goal")
        self._goal = (goal_y, goal_x)
        self._settings, self._timing = self.read_options(Settings), self.read_options(Timing)
        self._network = self.read_options(Network)
        self._model = Model.load(self._settings.model)
        load_kernels(self._model, self._settings)  # so that no step stalls on loading a kernel

        fleet = self._network.fleet
        self._robot: Robot | None = None  # until the map arrives
        self._map_height, self._cell = 0, (0, 0)
        self._reported: object = None
        self._report_at = -math.inf
        self._radio = Radio(self, self._network, self._on_frame)
        self._moves = self.create_publisher(Vector3Stamped, names.MOVE, LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, f"{fleet}/{names.DIAGNOSTICS}", LATCHED)
        self.listen(OccupancyGrid, f"{fleet}/{names.MAP}", self._on_map, LATCHED)

    def poll(self, now: float) -> float:
        if (robot := self._robot) is None:
            return math.inf
        output = robot.poll(now) if now >= robot.wake_at else None
        self._report(robot, now)  # before the move, which may be the last of the run
        if output:
            self._radio.tune(robot.tiles, self._cell, robot.step)
            if output.move:
                self._moves.publish(messages.move_message(output.move))
            if output.frame:
                self._radio.send(output.tile, output.frame)
        return min(robot.wake_at, self._report_at)

    def _report(self, robot: Robot, now: float) -> None:
        news = (robot.status, robot.counters["timeouts"])
        if news != self._reported or now >= self._report_at:
            self._reported, self._report_at = news, now + _STATUS_PERIOD
            self._diagnostics.publish(
                messages.status_message(names.robot_name(robot.id), news[0], robot.counters)
            )

    def _on_map(self, message: OccupancyGrid) -> None:
        if self._robot is None:
            blocked, self._map_height = messages.read_map(message), message.info.height
            self._robot = Robot(
                self._model,
                self._settings,
                self._id,
                self._goal,
                blocked,
                network=self._network,
                timing=self._timing,
            )
            self.listen(OccupancyGrid, names.SCAN, self._on_scan, RELIABLE)
            self.wake_at = 0.0

    def _on_scan(self, message: OccupancyGrid) -> None:
        assert self._robot is not None
        now = time.monotonic()
        observation = messages.read_scan(message, self._map_height, now)
        self._robot.observe(observation, now)
        self._cell, self.wake_at = observation.cell, now

    def _on_frame(self, frame: bytes) -> None:
        assert self._robot is not None
        self._robot.receive(frame, time.monotonic())
        self.wake_at = min(self.wake_at, self._robot.wake_at)
