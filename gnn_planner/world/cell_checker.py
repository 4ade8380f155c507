"""Whether a robot can stand on a cell, and get there."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gnn_planner.world.grid import Blocked, Cell, format_cell, label_regions


class Refusals(NamedTuple):
    """The words for each fault."""

    off_map: str = "{cell} is off the {width}x{height} map"
    wall: str = "{cell} is on a wall"
    no_route: str = "{cell} is unreachable from {start}"


class CellChecker:
    def __init__(self, blocked: Blocked, refusals: Refusals = Refusals()) -> None:  # noqa: B008 (immutable)
        self.blocked, self._refusals = blocked, refusals

    def refusal(self, cell: Cell, start: Cell | None = None) -> str:
        """Empty for a good cell. A `start` on which a wall has since been put may lead anywhere."""
        height, width = self.blocked.shape
        if not (0 <= cell[0] < height and 0 <= cell[1] < width):
            words = self._refusals.off_map
        elif self.blocked.item(cell):
            words = self._refusals.wall
        elif start and self._regions.item(start) not in (0, self._regions.item(cell)):
            words = self._refusals.no_route
        else:
            return ""
        return words.format(
            cell=format_cell(cell), start=start and format_cell(start), width=width, height=height
        )

    @cached_property
    def _regions(self) -> np.ndarray:
        return label_regions(self.blocked)
