"""A robot's goal: which ones it takes, and how it answers them."""

import math

from gnn_planner.robot.robot_status import Status
from gnn_planner.world.cell_checker import CellChecker, Refusals
from gnn_planner.world.grid import Blocked, Cell

_REJECTED_FOR = 3.0  # seconds, so that someone who watches the status sees it
_REFUSALS = Refusals(wall="{cell} is a wall", no_route="no route leads to {cell}")


class GoalManager:
    def __init__(self, goal: Cell | None, walls: Blocked) -> None:
        """`walls` are those of the prior map."""
        self.goal = None if goal is None else (int(goal[0]), int(goal[1]))
        self._checker = CellChecker(walls, _REFUSALS)
        self._answer: Status | None = None  # to the last goal that was sent
        self._answer_until = math.inf  # set when it is first read

    def take(self, goal: Cell | None, cell: Cell | None) -> str:
        """Returns why the goal is refused, if it is."""
        if goal is not None and (refusal := self._checker.refusal(goal, cell)):
            self.reject(refusal)
            return refusal
        self.goal = None if goal is None else (int(goal[0]), int(goal[1]))
        self._answer, self._answer_until = Status("accepted"), math.inf
        return ""

    def reject(self, reason: str) -> None:
        self._answer, self._answer_until = Status("rejected", reason), math.inf

    def answer(self, now: float) -> Status | None:
        """`accepted` or `rejected`, for a short while. An acceptance also ends when the next step begins."""
        if now > -math.inf:  # before the first poll there is no time
            self._answer_until = min(self._answer_until, now + _REJECTED_FOR)
        return self._answer if now < self._answer_until else None

    def aim(self, cell: Cell) -> Cell:
        """Once a step: the cell to make for. One that aims at where it stands makes way for everybody."""
        if self._answer and self._answer.state == "accepted":
            self._answer = None
        return self.goal or cell
