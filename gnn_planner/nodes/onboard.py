"""What every robot's process does. It hosts the `Robot` state machine and makes no decision of its own."""

import math

from diagnostic_msgs.msg import DiagnosticArray

from gnn_planner.decision.settings import Settings
from gnn_planner.nodes import messages, names
from gnn_planner.nodes.kernels import load_kernels
from gnn_planner.nodes.messages import LATCHED
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.radio import Radio
from gnn_planner.policy.model import Model
from gnn_planner.robot.link import Network
from gnn_planner.robot.robot import Robot
from gnn_planner.robot.signals import Move, Observation
from gnn_planner.robot.timing import Timing
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.grid import Blocked, Cell

_STATUS_PERIOD = 1.0  # seconds


class OnboardNode(PolledNode):
    """A subclass calls `join`, then `start_robot` once it has the map, then `observe`, and gives a body."""

    def __init__(self) -> None:
        super().__init__("onboard")
        self.robot: Robot | None = None  # until the map arrives
        self._reported: object = None
        self._report_at = -math.inf

    def join(self, name: str, robot_id: int, settings: Settings, timing: Timing, network: Network) -> None:
        self._name, self._id = name, robot_id
        self._settings, self._timing, self._network = settings, timing, network
        self._model = Model.load(settings.model)
        load_kernels(self._model, settings)  # so that no step stalls on loading a kernel
        self._radio = Radio(self, network, self._on_frame)
        topic = f"{network.fleet}/{names.DIAGNOSTICS}"
        self._diagnostics = self.create_publisher(DiagnosticArray, topic, LATCHED)

    def start_robot(self, blocked: Blocked, frame: GridFrame, goal: Cell | None) -> Robot:
        self.frame, self.wake_at = frame, 0.0
        self.robot = Robot(
            self._model, self._settings, self._id, goal, blocked, network=self._network, timing=self._timing
        )
        return self.robot

    def observe(self, observation: Observation, now: float) -> None:
        assert self.robot is not None
        self.robot.observe(observation, now)
        self.wake_at = now

    def drive(self, move: Move) -> None:
        raise NotImplementedError

    def missing_inputs(self) -> list[str]:
        """The topics that are silent."""
        return []

    def pose(self) -> Pose | None:
        """In the map frame."""
        return self.frame.centre(self.robot.cell) if self.robot and self.robot.cell else None

    def poll(self, now: float) -> float:
        if (robot := self.robot) is None:
            return math.inf
        output = robot.poll(now) if now >= robot.wake_at else None
        self._report(robot, now)  # before the move, which may be the last of the run
        if output:
            if output.move:
                self.drive(output.move)
            self._radio.tune(robot.tiles, robot.cell or (0, 0), robot.step)
            if output.frame:
                self._radio.send(output.tile, output.frame)
        return min(robot.wake_at, self._report_at)

    def _report(self, robot: Robot, now: float) -> None:
        news = (robot.status, robot.counters["timeouts"])
        if news != self._reported or now >= self._report_at:
            self._reported, self._report_at = news, now + _STATUS_PERIOD
            self._diagnostics.publish(messages.status_message(self._name, news[0], robot.counters))

    def _on_frame(self, frame: bytes) -> None:
        assert self.robot is not None
        self.robot.receive(frame, self.now())
        self.wake_at = min(self.wake_at, self.robot.wake_at)
