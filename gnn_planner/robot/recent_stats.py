"""How a robot has fared lately, from its running counters."""

import statistics
from collections import deque
from collections.abc import Mapping

_STEPS = 9  # over which the step time is taken
_LOSS_WINDOW = 10.0  # seconds


class RecentStats:
    def __init__(self) -> None:
        self._steps, self._step_began_at = 0, 0.0
        self._step_times: deque[float] = deque(maxlen=_STEPS)
        self._packets: deque[tuple[float, int, int]] = deque()  # when, and how many were heard and missed

    @property
    def step_time(self) -> float:
        """In seconds. It is a median, so that a pause does not show."""
        return statistics.median_low(self._step_times) if self._step_times else 0.0

    def count_steps(self, steps: int, now: float) -> None:
        if steps != self._steps:
            if self._steps:
                self._step_times.append((now - self._step_began_at) / (steps - self._steps))
            self._steps, self._step_began_at = steps, now

    def loss(self, counters: Mapping[str, int], now: float) -> float:
        """The share of neighbours' packets that were lost, since a call about ten seconds ago."""
        heard, missed = counters.get("frames_heard", 0), counters.get("frames_missed", 0)
        self._packets.append((now, heard, missed))
        while len(self._packets) > 1 and self._packets[1][0] <= now - _LOSS_WINDOW:
            self._packets.popleft()
        _, heard_before, missed_before = self._packets[0]
        return (missed - missed_before) / max(heard - heard_before + missed - missed_before, 1)
