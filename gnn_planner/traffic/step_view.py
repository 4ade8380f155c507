"""The planner's scan: the field of view as it will be when a step begins."""

from collections.abc import Iterable

from gnn_planner.traffic.signals import Observation
from gnn_planner.world.grid import Cell
from gnn_planner.world.sensing import ROBOT


class StepView:
    """The latest scan, recentred on `cell`, which is at most one move from where it was taken."""

    def __init__(self, seen: Observation, cell: Cell, fov: int) -> None:
        self._top, self._left = cell[0] - fov // 2, cell[1] - fov // 2
        reach = len(seen.scan) // 2
        top, left = self._top - seen.cell[0] + reach, self._left - seen.cell[1] + reach
        self.scans = seen.scan[None, top : top + fov, left : left + fov].copy()  # (1, fov, fov)

    def paint(self, cells: Iterable[Cell], value: int, *, over: int | None = None) -> None:
        """With `over`, only the cells that show that now."""
        flat, fov, top, left = self.scans.reshape(-1).data, self.scans.shape[1], self._top, self._left
        for row, col in cells:
            if 0 <= row - top < fov and 0 <= col - left < fov:
                at = (row - top) * fov + col - left
                if over is None or flat[at] == over:
                    flat[at] = value


def sensed_robots(seen: Observation, r_comm: float) -> set[Cell]:
    """The cells within radio range that show a robot, the observer's own included."""
    (row, col), reach = seen.cell, len(seen.scan) // 2
    rows, cols = (seen.scan == ROBOT).nonzero()
    return {
        (row + r - reach, col + c - reach)
        for r, c in zip(rows.tolist(), cols.tolist(), strict=True)
        if (r - reach) * (r - reach) + (c - reach) * (c - reach) <= r_comm * r_comm
    }
