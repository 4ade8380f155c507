"""Notices that a robot's plan is getting nowhere, so that it can say so."""

from gnn_planner.world.grid import Cell

_CIRCLING = 60  # steps without reaching a cell that is new on this trip


class ProgressChecker:
    def __init__(self) -> None:
        self._visited: set[Cell] = set()
        self._circled_for = 0

    @property
    def circling(self) -> bool:
        return self._circled_for > _CIRCLING

    def count_step(self, cell: Cell, goal: Cell | None) -> None:
        self._circled_for = self._circled_for + 1 if cell in self._visited else 0
        self._visited.add(cell)
        if goal in (cell, None):
            self.start_trip()

    def start_trip(self) -> None:
        self._visited.clear()
        self._circled_for = 0
