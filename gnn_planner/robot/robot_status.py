"""What a robot says of itself. `Robot.status` works it out."""

from typing import NamedTuple


class Status(NamedTuple):
    state: str  # starting, idle, accepted, rejected, moving, arrived, stuck, stopped or duplicate
    reason: str = ""
