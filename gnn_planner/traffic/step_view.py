"""The planner's scan: the field of view as it will be when a step begins."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gnn_planner.world.grid import Cell


class StepView:
    """The middle of `scan`, which is a square centred on `cell`."""

    def __init__(self, scan: NDArray[np.uint8], cell: Cell, fov: int) -> None:
        self._top, self._left = cell[0] - fov // 2, cell[1] - fov // 2
        inset = (len(scan) - fov) // 2
        self.scans = scan[None, inset : inset + fov, inset : inset + fov].copy()  # (1, fov, fov)

    def paint(self, cells: Iterable[Cell], value: int) -> None:
        flat, fov, top, left = self.scans.reshape(-1).data, self.scans.shape[1], self._top, self._left
        for row, col in cells:
            if 0 <= row - top < fov and 0 <= col - left < fov:
                flat[(row - top) * fov + col - left] = value
