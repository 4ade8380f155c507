"""Limits on a search, which kernels meet by running in slices."""

import math
import time

TICKS_PER_UNIT = 1000  # kernels count their work in ticks, of roughly a nanosecond
_TICKS_PER_SECOND = 1e9
_SLICES = 16
_SHORTEST_SLICE, _LONGEST_SLICE = 2e6, 2e8  # ticks; Ctrl-C is heard between slices


class Budget:
    """Units of work, of about a microsecond, and seconds of this thread's CPU time.

    Without `seconds` the slices never depend on the clock, so a search repeats exactly.
    """

    def __init__(self, units: float = math.inf, seconds: float = math.inf, whole: "Budget | None" = None):
        self._work, self._seconds, self._whole = float(units) * TICKS_PER_UNIT, seconds, whole
        self._spent, self._began = 0, time.thread_time()

    @property
    def ticks(self) -> float:
        """The most that could be spent, allowing for a fast machine."""
        return min(self._work, 4 * self._seconds * _TICKS_PER_SECOND)

    @property
    def elapsed(self) -> float:
        return time.thread_time() - self._began

    def spend(self, ticks: int) -> None:
        self._spent += ticks
        if self._whole:
            self._whole.spend(ticks)

    def next_slice(self) -> int:
        """Ticks to run for; 0 when the budget is used up."""
        usual = min(self._work, self._seconds * _TICKS_PER_SECOND) / _SLICES
        usual = min(max(usual, _SHORTEST_SLICE), _LONGEST_SLICE)
        # A third of the time left, so that a slow machine does not overrun.
        in_time = (self._seconds - self.elapsed) * _TICKS_PER_SECOND / 3
        return 0 if in_time < 1e5 else int(max(min(usual, self._work - self._spent, in_time), 0))

    def share_used(self, ticks_ahead: int = 0) -> float:
        by_clock = (self.elapsed + ticks_ahead / _TICKS_PER_SECOND) / self._seconds
        return max((self._spent + ticks_ahead) / self._work, by_clock)

    def part(self, share: float, most_units: float = math.inf) -> "Budget":
        """A share of what is left. What it spends, this budget spends too."""
        units = min(share * (self._work - self._spent) / TICKS_PER_UNIT, most_units)
        return Budget(max(units, 0), max(share * (self._seconds - self.elapsed), 0), self)
