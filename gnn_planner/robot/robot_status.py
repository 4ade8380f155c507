"""What a robot says of itself."""

from enum import Enum
from typing import NamedTuple


class State(str, Enum):
    STARTING = "starting"
    IDLE = "idle"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    MOVING = "moving"
    ARRIVED = "arrived"
    STUCK = "stuck"
    STOPPED = "stopped"
    DUPLICATE = "duplicate"

    __str__ = str.__str__


class Status(NamedTuple):
    state: State
    reason: str = ""


def format_place(x: float, y: float) -> str:
    """Metres in the map frame."""
    return f"({x:.2f}, {y:.2f}) m"
