"""Lifelong mode on the grid backend: goal after goal, sent on `goal_pose` as any user would."""

import math

from geometry_msgs.msg import PoseStamped

from gnn_planner.fleet import names
from gnn_planner.nodes import messages
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.qos import RELIABLE
from gnn_planner.nodes.reports import HEARTBEAT
from gnn_planner.simulation.grid.grid_world import GridWorld
from gnn_planner.simulation.lifelong import Dispatcher
from gnn_planner.world.grid import Cell


class GoalDispatch:
    """The next step waits until the robots have taken their new goals, so that the paths are `eval`'s."""

    def __init__(self, node: PolledNode, world: GridWorld, seed: int, timeout: float) -> None:
        self.dispatcher = Dispatcher(world.scenario, seed)
        self.timeouts = 0
        self._world, self._timeout = world, timeout
        self._publishers = [
            node.create_publisher(PoseStamped, f"{names.robot_name(robot)}/{names.GOAL}", RELIABLE)
            for robot in range(world.scenario.robots)
        ]
        self._dispatched_for = -1  # step
        self._untaken: dict[int, Cell] = {}
        self._awaited: set[int] = set()  # a robot that has been given up on is still sent its goal
        self._dispatched_at = self._sent_at = -math.inf

    def reaches(self, robot: int) -> bool:
        return self._publishers[robot].get_subscription_count() > 0

    def dispatch(self, now: float) -> bool:
        """Call it between steps. Returns whether the next one may begin."""
        world, due = self._world, set()
        if self._dispatched_for < world.steps:
            self._dispatched_for, self._dispatched_at = world.steps, now
            self._awaited = set(self.dispatcher.dispatch(world.steps, world.cells))
            for robot in self._awaited:
                row, col = self.dispatcher.goals[robot].tolist()
                self._untaken[robot] = (row, col)
                world.set_goal(robot, (row, col))
            due = self._awaited
        if now >= self._sent_at + HEARTBEAT:
            due, self._sent_at = set(self._untaken), now
        for robot in due:
            goal = messages.goal_message(world.scenario.frame.centre(self._untaken[robot]))
            goal.header.stamp.sec = world.step
            self._publishers[robot].publish(goal)
        if now >= self._dispatched_at + self._timeout:
            self.timeouts += len(self._awaited)
            self._awaited.clear()
        return not self._awaited

    def hear(self, robot: int, goal: Cell) -> None:
        """The goal that a robot reports. One that somebody else gave it replaces the dispatcher's."""
        if self._untaken.get(robot, goal) == goal:
            self._untaken.pop(robot, None)
            self._awaited.discard(robot)
            self.dispatcher.goals[robot] = goal
            self._world.set_goal(robot, goal)
