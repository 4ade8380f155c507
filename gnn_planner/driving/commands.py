"""A robot's recent commands, what they make its base do, and how late."""

import math
from typing import NamedTuple

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.driving.watchdog import SILENCE
from gnn_planner.world.frame import Pose

_KEPT = 32  # commands
_LATENCIES = np.linspace(0.0, 1.2, 25)  # seconds: those that are tried
_USUAL = 0.15
_MEMORY = 0.99  # of the misfits, at each pose that says anything new


class Velocity(NamedTuple):
    """In the robot's frame: x ahead and y to the left. Metres and radians a second."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0


STILL = Velocity()


class CommandLog:
    def __init__(self) -> None:
        self.last = STILL
        self.latency = _USUAL  # that best explains the poses. It includes the motors' own lag
        self._rows = np.zeros((_KEPT, 4))  # the time and the velocity, oldest first
        self._rows[:, 0] = -math.inf
        self._moved_at = -math.inf  # when the last command to move lapsed, or will
        self._misfits = 1e-4 * (_LATENCIES - _USUAL) ** 2

    def add(self, velocity: Velocity, now: float) -> None:
        if velocity != STILL or self.last != STILL:
            self._moved_at = now + SILENCE if velocity != STILL else min(self._moved_at, now)
            self._rows[:-1], self._rows[-1] = self._rows[1:], (now, *velocity)
            self.last = velocity

    def motion(self, since: float, until: float) -> Pose:
        """Of the base between two times, from where it was at the first."""
        if since - self.latency >= self._moved_at:
            return Pose()
        return Pose(*_integrate(self._rows, since - self.latency, until - self.latency))

    def learn(self, since: float, until: float, moved: Pose) -> None:
        if since - _LATENCIES[-1] < self._moved_at:
            self.latency = _fit_latency(self._rows, self._misfits, since, until, *moved)


@cached_njit
def _integrate(rows: np.ndarray, since: float, until: float) -> tuple[float, float, float]:
    x = y = yaw = 0.0
    for at in range(len(rows)):
        ends = min(rows[at + 1, 0] if at + 1 < len(rows) else np.inf, rows[at, 0] + SILENCE, until)
        seconds = ends - max(rows[at, 0], since)
        if seconds > 0:
            heading = yaw + rows[at, 3] * seconds / 2
            x += seconds * (rows[at, 1] * math.cos(heading) - rows[at, 2] * math.sin(heading))
            y += seconds * (rows[at, 1] * math.sin(heading) + rows[at, 2] * math.cos(heading))
            yaw += seconds * rows[at, 3]
    return x, y, yaw


@cached_njit
def _fit_latency(
    rows: np.ndarray, misfits: np.ndarray, since: float, until: float, x: float, y: float, yaw: float
) -> float:
    errors = np.empty(len(_LATENCIES))
    for at, latency in enumerate(_LATENCIES):
        fit_x, fit_y, fit_yaw = _integrate(rows, since - latency, until - latency)
        errors[at] = (fit_x - x) ** 2 + (fit_y - y) ** 2 + (fit_yaw - yaw) ** 2 / 4
    if errors.max() - errors.min() > 1e-5:
        misfits[:] = _MEMORY * misfits + errors
    return _LATENCIES[misfits.argmin()]
