"""The score of a run of real processes, on any backend. The backend's world says where the robots are."""

from abc import ABC, abstractmethod

import numpy as np

from gnn_planner.world.grid import Cell, Paths
from gnn_planner.world.metrics import score_paths
from gnn_planner.world.scenario import Scenario


class Scoreboard(ABC):
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.cells: list[Cell] = [(row, col) for row, col in scenario.starts.tolist()]
        self.goals: list[Cell] = [(row, col) for row, col in scenario.goals.tolist()]  # the current ones
        self.goal_changes: list[tuple[int, int, Cell]] = []  # the step, the robot and its goal
        self.collisions = 0

    @property
    @abstractmethod
    def paths(self) -> Paths: ...

    @property
    def steps(self) -> int:
        return len(self.paths) - 1

    @property
    def away(self) -> list[int]:
        return [robot for robot, cell in enumerate(self.cells) if cell != self.goals[robot]]

    @property
    def home(self) -> int:
        return self.scenario.robots - len(self.away)

    @property
    def all_home(self) -> bool:
        return not self.away

    @property
    def progress(self) -> str:
        return f"{self.home} of {self.scenario.robots} home"

    def set_goal(self, robot: int, goal: Cell) -> bool:
        """Keep score by this goal from now on. Returns whether it is another one."""
        if changed := goal != self.goals[robot]:
            self.goals[robot] = goal
            self.goal_changes.append((self.steps, robot, goal))
        return changed

    def result(self, took: str, *, with_cost: bool = True) -> tuple[str, bool]:
        """The run's last line, and whether it passed."""
        cost = f"cost {score_paths(self.paths, np.array(self.goals, np.int32)).cost}, " if with_cost else ""
        robots = f"{self.home} of {self.scenario.robots} robots home after {self.steps} steps ({took})"
        return f"{robots}: {cost}{self.collisions} collisions", self.all_home and not self.collisions
