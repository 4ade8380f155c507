"""Notices that a robot is getting nowhere, so that it can say so."""

from gnn_planner.world.grid import Cell

# Steps
_STANDING = 10  # without a move
_CIRCLING = 60  # without reaching a cell that is new on this trip


class ProgressChecker:
    def __init__(self) -> None:
        self.obstacle = ""  # why the last claim came to nothing, until the robot moves
        self._cell: Cell | None = None
        self._visited: set[Cell] = set()
        self._stood_for = self._circled_for = 0

    @property
    def standing(self) -> bool:
        return self._stood_for > _STANDING

    @property
    def circling(self) -> bool:
        return self._circled_for > _CIRCLING

    def count_step(self, cell: Cell, goal: Cell | None) -> None:
        self._stood_for += 1
        self._circled_for = self._circled_for + 1 if cell in self._visited else 0
        self._visited.add(cell)
        if cell != self._cell:
            self._cell, self._stood_for, self.obstacle = cell, 0, ""
        if goal in (cell, None):
            self.start_trip()

    def start_trip(self) -> None:
        self._visited.clear()
        self._stood_for, self._circled_for, self.obstacle = 0, 0, ""
