"""When a robot on wheels wants its next step. Times are seconds on its own clock."""

import math

from gnn_planner.traffic.packets import MAX_AHEAD

_LEAD = 2.5  # of driving that it keeps planned, beyond the cells that a corner needs
_CORNER_CELLS = 3
_PAUSES = (0.05, 1.0)  # after the first step without a move, and at most
_HASTE = 2.5  # steps for each cell that it could drive, in the long run


class Pacing:
    def __init__(self, cells_a_second: float) -> None:
        self.wanted = min(_CORNER_CELLS + math.ceil(_LEAD * cells_a_second), MAX_AHEAD - 2)  # cells ahead
        self.due_at = self._earned_at = -math.inf  # the next step of its own accord
        self.ended_at = -math.inf  # the last step
        self._period = 1 / max(_HASTE * cells_a_second, 1.5)

    def end_step(self, waits: int, now: float) -> None:
        """`waits` is the steps in a row without a move.

        A wait takes next to no time, but a robot that gets nowhere must not flood the air.
        """
        self._earned_at = min(max(self._earned_at, now - self.wanted * self._period), now) + self._period
        pause = min(_PAUSES[0] * 2.0 ** min(waits - 1, 10), _PAUSES[1]) if waits else 0.0
        self.due_at, self.ended_at = max(now + pause, self._earned_at), now

    def start_trip(self) -> None:
        self.due_at = self._earned_at = -math.inf
