"""Where a robot is sent, in the map frame."""

from typing import NamedTuple


class Goal(NamedTuple):
    x: float
    y: float
    yaw: float | None = None  # None takes any heading
