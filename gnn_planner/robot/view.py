"""The planner's scan: the field of view as it will be when a step begins."""

from collections.abc import Iterable

import numpy as np

from gnn_planner.robot.signals import Observation
from gnn_planner.world.grid import Cell
from gnn_planner.world.sensing import ROBOT


class View:
    """The latest scan, recentred on `cell`, which is at most one move from where it was taken."""

    def __init__(self, seen: Observation, cell: Cell, fov: int) -> None:
        self._top, self._left = cell[0] - fov // 2, cell[1] - fov // 2
        reach = len(seen.scan) // 2
        top, left = self._top - seen.cell[0] + reach, self._left - seen.cell[1] + reach
        self.scans = seen.scan[None, top : top + fov, left : left + fov].copy()  # (1, fov, fov)

    def replace(self, cells: Iterable[Cell], old: int, new: int) -> None:
        scan = self.scans[0]
        fov = len(scan)
        for row, col in cells:
            r, c = row - self._top, col - self._left
            if 0 <= r < fov and 0 <= c < fov and old in (ANY, scan.item(r, c)):
                scan[r, c] = new


ANY = -1


def sensed_robots(seen: Observation, r_comm: float) -> set[Cell]:
    """The cells within radio range that show a robot, the observer's own included."""
    (row, col), side = seen.cell, len(seen.scan)
    offsets = (divmod(at, side) for at in np.flatnonzero(seen.scan == ROBOT).tolist())
    reach, limit = side // 2, r_comm * r_comm
    return {
        (row + r - reach, col + c - reach) for r, c in offsets if (r - reach) ** 2 + (c - reach) ** 2 <= limit
    }
