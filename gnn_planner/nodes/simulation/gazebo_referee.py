"""The Gazebo backend's referee. It starts simulated time, watches poses and bumpers, and gives the result.

It tells the robots nothing and prevents nothing.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Empty

from gnn_planner.fleet import names
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.text import write_text
from gnn_planner.nodes.messages import pose_of
from gnn_planner.nodes.polled import PolledNode, seconds_of
from gnn_planner.nodes.qos import RELIABLE
from gnn_planner.nodes.reports import Report, Roster
from gnn_planner.nodes.simulation.progress import Pace, say
from gnn_planner.nodes.simulation.scenario_input import read_scenario
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.gazebo import control, topics
from gnn_planner.simulation.gazebo.judge import Judge
from gnn_planner.simulation.gazebo.obstruction import BoxDropper
from gnn_planner.streams import ignore_closed_pipes
from gnn_planner.world.grid import format_cell
from gnn_planner.world.metrics import score_paths

_POSES = QoSProfile(depth=256, reliability=ReliabilityPolicy.BEST_EFFORT)
# Seconds on the computer's clock
_START_TIMEOUT = 300.0
_STALL_TIMEOUT = 120.0
_CHECK_PERIOD = 0.2
_PROGRESS_PERIOD = 5.0
# Simulated seconds
_SETTLE = 1.5  # from the last robot's crossing into its goal until it stands there


class RefereeNode(PolledNode):
    def __init__(self) -> None:
        super().__init__("referee")
        ignore_closed_pipes()
        read = self.read_parameter
        self._settings = self.read_options(Settings)
        scenario = read_scenario(self)
        self._judge = Judge(scenario)
        self._time_limit, self._stay, self._paths_file = (
            read("time_limit", math.inf),
            read("stay"),
            read("paths", None),
        )
        self._names = [names.robot_name(robot) for robot in range(scenario.robots)]
        self._box = BoxDropper(self._judge, read("box_at", math.inf), read("box_for", math.inf), say)
        self._created_at = self.now()
        self._pace = Pace(_PROGRESS_PERIOD, self._created_at)
        self._started_at = math.inf
        self._ticked = -1.0, math.inf  # the simulated time, and when it was first seen

        # A vehicle is up once its node listens to its sensor.
        self._sensors = {name: f"{name}/{topics.SCAN}" for name in self._names if read("wait_for_nodes")}
        if read("uav") and read("wait_for_nodes"):
            self._sensors[topics.UAV] = f"{topics.UAV}/{topics.IMAGE}"
        self._bumpers, true_pose = [], topics.true_pose_topic(read("pose_noise"))
        for robot, name in enumerate(self._names):
            self.listen(PoseStamped, f"{name}/{true_pose}", partial(self._on_pose, robot), _POSES)
            self._bumpers.append(f"{name}/{topics.BUMP}")
            self.listen(Empty, self._bumpers[-1], partial(self._on_bump, robot), RELIABLE)
        self._roster = Roster(self, self.get_namespace(), self._on_report)
        say(f"Starting Gazebo and {scenario.robots} robots in {self.get_namespace()} on {scenario.name}")

    def poll(self, now: float) -> float:
        judge = self._judge
        if self._started_at == math.inf:
            self._await_start(now)
        elif judge.time >= self._time_limit or (
            not self._stay and not judge.away and judge.time >= judge.moved_at + _SETTLE
        ):
            self.running = False
        elif self._has_stalled(now):
            say(f"error: no pose has come from Gazebo for {_STALL_TIMEOUT:.0f} s")
            self.running = False
        else:
            self._box.update()
            if self._pace.is_due(now):
                say(f"{judge.time:.0f} s: {len(self._names) - len(judge.away)} of {len(self._names)} home")
        return self.now() + _CHECK_PERIOD if self.running else now

    def finish(self) -> int:
        if self._started_at == math.inf:
            return 1
        try:
            return self._give_result()
        finally:  # if either the result or the record cannot be written, the other still is
            if self._paths_file:
                self._write_record()

    def _give_result(self) -> int:
        judge, paths = self._judge, self._judge.paths
        reports = self._roster.present()
        for robot in judge.away:
            report = reports.get(self._names[robot])
            state = report.summary if report else "silent"
            say(f"{self._names[robot]}, at {format_cell(judge.cells[robot])}, is {state}")
        score = score_paths(paths, np.array(judge.goals, np.int32))
        contacts = sum(judge.contacts.values())
        say(
            f"{score.home} of {len(self._names)} robots home after {len(paths) - 1} steps "
            f"({judge.time:.1f} s simulated in {self.now() - self._started_at:.1f} s): "
            f"cost {score.cost}, {contacts} collisions"
        )
        return 0 if score.solved and not contacts else 1

    def _write_record(self) -> None:
        record = format_run_record(
            self._judge.scenario,
            self._judge.paths,
            source="Gazebo",
            settings=self._settings,
            digest=self.read_parameter("digest"),
            goal_changes=self._judge.goal_changes,
        )
        write_text(Path(self._paths_file), record)

    def _await_start(self, now: float) -> None:
        missing = [
            name for name, topic in self._sensors.items() if not self.count_subscribers(self._full(topic))
        ]
        if not all(self.count_publishers(self._full(topic)) for topic in self._bumpers):
            missing.append("the bridge")
        if not missing and control.set_paused(False):
            self._started_at = self.now()
            self._pace.restart(self._started_at)
            say(f"Gazebo is running with {len(self._names)} robots")
        elif now > self._created_at + _START_TIMEOUT:
            say(f"error: nothing heard from {names.list_some(missing) or 'Gazebo'} in {_START_TIMEOUT:.0f} s")
            self.running = False
        elif self._pace.is_due(now):
            say(f"waiting for {names.list_some(missing) or 'Gazebo'}")

    def _has_stalled(self, now: float) -> bool:
        """Whoever has Gazebo's window may have paused it."""
        if self._judge.time != self._ticked[0]:
            self._ticked = self._judge.time, now
        return now > self._ticked[1] + _STALL_TIMEOUT and not self.read_parameter("gui")

    def _full(self, topic: str) -> str:
        return names.in_fleet(self.get_namespace(), topic)

    def _on_pose(self, robot: int, message: PoseStamped) -> None:
        self._judge.see(robot, seconds_of(message.header.stamp), pose_of(message.pose))

    def _on_bump(self, robot: int, _: Empty) -> None:
        if parties := self._judge.bump(robot):
            first, second = [*(self._names[party] for party in parties), "an obstacle"][:2]
            place = format_cell(self._judge.cells[robot])
            say(f"{self._judge.time:.1f} s: {first} has touched {second} at {place}")

    def _on_report(self, report: Report, _: Report | None) -> None:
        if report.name in self._names and report.goal and self._judge.scenario.frame.contains(report.goal):
            self._judge.set_goal(self._names.index(report.name), report.goal)
