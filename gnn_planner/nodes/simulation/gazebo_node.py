"""Runs Gazebo's programs, and plays what Gazebo lacks: the UAV's autopilot and an imperfect localiser."""

import math
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.publisher import Publisher

from gnn_planner.bringup.run_options import GazeboOptions
from gnn_planner.fleet import names
from gnn_planner.nodes.messages import pose_message, pose_of
from gnn_planner.nodes.parameters import read_options
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.qos import NEWEST
from gnn_planner.simulation.gazebo import topics
from gnn_planner.simulation.gazebo.drift import Drift
from gnn_planner.simulation.gazebo.uav_autopilot import steer

# The kernel ends the program with this process, come what may.
_TETHER = ("setpriv", "--pdeathsig", "KILL")
_NICE = ("nice", "-n", "10")  # under load the simulation slows down, and the robots keep up with it
_CHECK_PERIOD = 0.5  # seconds
_LOG_LINES = 5


class GazeboNode(PolledNode):
    def __init__(self) -> None:
        super().__init__("gazebo")
        read, options = self.read_parameter, read_options(self, GazeboOptions)
        seed = options.settings.seed
        self._world = Path(read("world"))
        self._programs: dict[str, subprocess.Popen] = {}
        server = ["-s", "--headless-rendering", "--seed", str(seed % 2**30 + 1), self._world.name]
        self._start("server", [*_NICE, "gz", "sim", "-v", "2", *server])
        if options.gui:
            self._start("gui", [*_NICE, "gz", "sim", "-g"])
        if program := read("ros_gz_bridge", ""):
            self._start("bridge", [program, "--ros-args", "-p", f"config_file:={topics.LIST_FILE}"])

        for robot in range((options.robots or 0) if options.pose_noise else 0):
            name = names.robot_name(robot)
            publisher = self.create_publisher(PoseStamped, f"{name}/{topics.POSE}", 10)
            drift = Drift(options.pose_noise, np.random.default_rng([seed, robot]))
            self.listen(
                PoseStamped, f"{name}/{topics.TRUE_POSE}", partial(self._localise, publisher, drift), NEWEST
            )
        if options.uav:
            self._setpoint: PoseStamped | None = None
            self._command = TwistStamped()
            self._commands = self.create_publisher(TwistStamped, f"{names.UAV}/{topics.COMMAND}", 1)
            self.listen(PoseStamped, f"{names.UAV}/{topics.SETPOINT}", self._on_setpoint, NEWEST)
            self.listen(PoseStamped, f"{names.UAV}/{topics.POSE}", self._fly, NEWEST)

    def poll(self, now: float) -> float:
        self.running = self.running and not self._ended()
        return now + _CHECK_PERIOD if self.running else now

    def finish(self) -> int:
        lost = self._ended()
        for role in lost:
            lines = self._log(role).read_text(errors="replace").splitlines()[-_LOG_LINES:]
            status = self._programs[role].returncode
            print(f"error: Gazebo's {role} has ended with status {status}", *lines, sep="\n", file=sys.stderr)
        for program in self._programs.values():
            program.kill()  # it has nothing to save
            program.wait()
        if self.read_parameter("temporary", False):
            shutil.rmtree(self._world.parent)
        return int(bool(lost))

    def _start(self, role: str, command: list[str]) -> None:
        with self._log(role).open("wb") as log:
            self._programs[role] = subprocess.Popen(
                [*_TETHER, *command],
                cwd=self._world.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                preexec_fn=os.setpgrp,  # out of Ctrl-C's reach. A new session would undo `nice`
            )

    def _log(self, role: str) -> Path:
        return self._world.with_name(f"{role}.log")

    def _ended(self) -> list[str]:
        """The programs that the run needs and has lost. Closing the window ends nothing."""
        return [
            role for role, program in self._programs.items() if role != "gui" and program.poll() is not None
        ]

    def _localise(self, publisher: Publisher, drift: Drift, message: PoseStamped) -> None:
        message.pose = pose_message(drift.estimate(pose_of(message.pose)))
        publisher.publish(message)

    def _on_setpoint(self, message: PoseStamped) -> None:
        if math.isfinite(sum(pose_of(message.pose)) + message.pose.position.z):
            self._setpoint = message

    def _fly(self, message: PoseStamped) -> None:
        if self._setpoint:
            pose, target = message.pose, self._setpoint.pose
            linear, angular = self._command.twist.linear, self._command.twist.angular
            speeds = steer(pose_of(pose), pose.position.z, pose_of(target), target.position.z)
            linear.x, linear.y, linear.z, angular.z = speeds
            self._commands.publish(self._command)
