"""Which command the base should get now, given those that its robot's node has sent. No I/O."""

import math
from typing import NamedTuple

# Seconds
SILENCE = 0.3  # after which the base is stopped
_BURST = 0.5  # for which a stop is repeated at the full rate
_REST_PERIOD = 0.5  # between zero commands after that
_LET_GO = 2.0  # of silence, after which the base is left to teleop, or to a new node


class Command(NamedTuple):
    time: float  # when it was worked out, on the clock that the node and its watchdog share
    x: float = 0.0  # as in `Velocity`
    y: float = 0.0
    yaw: float = 0.0


class Watchdog:
    def __init__(self) -> None:
        self._command, self._fresh = Command(-math.inf), False
        self._moved_at = self._sent_at = -math.inf
        self._moving = False

    def hear(self, command: Command) -> None:
        self._command, self._fresh = command, True

    def poll(self, now: float) -> tuple[float, float, float] | None:
        """The velocity to publish, if any. A command that has waited in a queue counts as silence."""
        age, fresh, self._fresh = now - self._command.time, self._fresh, False
        velocity = self._command[1:] if age < SILENCE else (0.0, 0.0, 0.0)
        if any(velocity):
            due = fresh
        else:
            repeat = now < self._moved_at + _BURST or now >= self._sent_at + _REST_PERIOD
            due = self._moving or (repeat and (fresh or SILENCE <= age < _LET_GO))
        if not due:
            return None
        if self._moving or any(velocity):
            self._moved_at = now
        self._sent_at, self._moving = now, any(velocity)
        return velocity
