"""A robot's goal: which ones it takes, and how it answers them."""

import math

from gnn_planner.traffic.signals import Status
from gnn_planner.world.grid import UNREACHABLE, Blocked, Cell, distances_to, format_cell

_REJECTED_FOR = 3.0  # seconds, so that someone who watches the status sees it


class GoalManager:
    def __init__(self, goal: Cell | None, walls: Blocked) -> None:
        """`walls` are those of the prior map."""
        self.goal = None if goal is None else (int(goal[0]), int(goal[1]))
        self._walls = walls
        self._answer: Status | None = None  # to the last goal that was sent
        self._answer_until = math.inf  # set when it is first read

    def take(self, goal: Cell | None, cell: Cell | None) -> str:
        """Returns why the goal is refused, if it is."""
        if goal is not None and (refusal := self._refusal(goal, cell)):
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

    def _refusal(self, goal: Cell, cell: Cell | None) -> str:
        height, width = self._walls.shape
        if not (0 <= goal[0] < height and 0 <= goal[1] < width):
            return f"{format_cell(goal)} is off the {width}x{height} map"
        if self._walls[goal]:
            return f"{format_cell(goal)} is a wall"
        if cell and not self._walls[cell] and distances_to(self._walls, goal)[cell] == UNREACHABLE:
            return f"no route leads to {format_cell(goal)}"
        return ""
