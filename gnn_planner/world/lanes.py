"""The lines that a real robot keeps to inside its cells. docs/safety.md has the picture.

Lengths are metres, in the grid's own frame: x along a row and y up the map, from the lower left corner.
"""

from dataclasses import dataclass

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
