"""The lines that a simulation prints as it runs."""

import time


def say(line: str) -> None:
    print(line, flush=True)


class Pace:
    """Spaces progress lines at least `period` seconds apart."""

    def __init__(self, period: float) -> None:
        self._period, self._last = period, time.monotonic()

    def restart(self, now: float) -> None:
        self._last = now

    def is_due(self, now: float) -> bool:
        if due := now >= self._last + self._period:
            self._last = now
        return due
