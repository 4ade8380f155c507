"""Lifelong mode on the grid backend: goal after goal, sent until each robot reports that it has it."""

import math

import numpy as np

from gnn_planner.simulation.grid.grid_world import GridWorld
from gnn_planner.simulation.lifelong import Dispatcher
from gnn_planner.world.grid import Cell

REPEAT = 1.0  # seconds


class GoalDelivery:
    """The next step waits until the robots have taken their new goals, so that the paths are `eval`'s."""

    def __init__(self, world: GridWorld, seed: int, timeout: float) -> None:
        self.dispatcher = Dispatcher(world.scenario, seed)
        self.awaited: set[int] = set()  # a robot that has been given up on is still sent its goal
        self.timeouts = 0
        self._world, self._timeout = world, timeout
        self._dispatched_for = -1  # step
        self._untaken: dict[int, Cell] = {}
        self._dispatched_at = self._sent_at = -math.inf

    def goals_to_send(self, now: float) -> dict[int, Cell]:
        """Call it between steps."""
        world, due = self._world, {}
        if self._dispatched_for < world.steps:
            self._dispatched_for, self._dispatched_at = world.steps, now
            for robot in self.dispatcher.dispatch(world.steps, np.array(world.cells)):
                row, col = self.dispatcher.goals[robot].tolist()
                self._untaken[robot] = due[robot] = (row, col)
                world.set_goal(robot, (row, col))
            self.awaited = set(due)
        if now >= self._sent_at + REPEAT:
            due, self._sent_at = dict(self._untaken), now
        if now >= self._dispatched_at + self._timeout:
            self.timeouts += len(self.awaited)
            self.awaited.clear()
        return due

    def hear(self, robot: int, goal: Cell) -> None:
        """The goal that a robot reports. One that somebody else gave it replaces the dispatcher's."""
        if self._untaken.get(robot, goal) == goal:
            self._untaken.pop(robot, None)
            self.awaited.discard(robot)
            self.dispatcher.goals[robot] = goal
            self._world.set_goal(robot, goal)
