"""The lines that a real robot keeps to inside its cells. docs/safety.md has the picture.

Lengths are metres, in the grid's own frame: x along a row and y up the map, from the lower left corner.
"""

from dataclasses import dataclass

import numpy as np

from gnn_planner.world.frame import GridFrame


@dataclass(frozen=True)
class Lanes:
    frame: GridFrame  # with no origin
    radius: float  # of a robot

    @property
    def slack(self) -> float:
        """How far from a cell's centre a robot reaches the next cell. Past it, others count it in both."""
        return self.frame.cell_size / 2 - self.radius

    @property
    def tolerance(self) -> float:
        """By how much two robots may disagree on where one of them is."""
        return self.slack / 4

    def in_corner(self, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Whether each of (count, 2) points is so far from every lane that no robot may start from there."""
        size = self.frame.cell_size
        return abs(points % size - size / 2).min(axis=1) >= max(2 * self.radius, self.slack) - margin
