"""When a robot on wheels wants its next step. Times are seconds on its own clock."""

import math

from gnn_planner.traffic.packets import MAX_AHEAD

_LEAD = 2.5  # of driving that it keeps planned, beyond the cells that a corner needs
_CORNER_CELLS = 3
_SPARE = 5.0  # of driving that it plans on top of that, when neighbours want steps
_PAUSES = (0.05, 1.0)  # after the first step without a move, and at most


class Pacing:
    def __init__(self, cells_a_second: float) -> None:
        self.wanted = min(_CORNER_CELLS + math.ceil(_LEAD * cells_a_second), MAX_AHEAD)  # cells ahead
        # A slow robot that planned far would keep faster ones waiting where it has yet to pass.
        self.most = min(self.wanted + math.ceil(_SPARE * cells_a_second), MAX_AHEAD)

    @staticmethod
    def pause(waits: int) -> float:
        """Between two steps. A wait takes next to no time, but a robot that is shut in must not flood the air."""
        return min(_PAUSES[0] * 2.0 ** min(waits - 1, 10), _PAUSES[1]) if waits else 0.0
