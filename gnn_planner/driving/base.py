"""What a robot's base and lidar are like, in metres, radians and seconds."""

import math
from dataclasses import dataclass

from gnn_planner.driving.sweep import NO_RETURNS
from gnn_planner.errors import InputError, check_choice

DRIVES = ("differential", "holonomic")


@dataclass(frozen=True, kw_only=True)
class Base:
    """The default speeds are within a TurtleBot3 Burger's."""

    drive: str = "differential"
    max_speed: float = 0.2
    max_turn_rate: float = 2.0
    acceleration: float = 1.0
    turn_acceleration: float = 6.0
    wheel_separation: float = 0.16  # of a differential base
    max_wheel_speed: float | None = None  # see `wheel_limit`
    # The lidar in the base's frame, whose origin is the point that the robot turns about.
    lidar_x: float = 0.0
    lidar_y: float = 0.0
    lidar_yaw: float = 0.0
    lidar_no_return: str = "inf"  # what it reports for a ray that hits nothing in range
    lidar_blind: tuple[
        float, ...
    ] = ()  # from, to, ...: sectors of its own angles that the robot's body hides

    def __post_init__(self) -> None:
        for name, allowed in (("drive", DRIVES), ("lidar_no_return", NO_RETURNS)):
            check_choice(name, getattr(self, name), allowed)
        if len(self.lidar_blind) % 2 or not all(map(math.isfinite, self.lidar_blind)):
            raise InputError("lidar_blind", "it takes pairs of angles: from, to")
        speeds = ("max_speed", "max_turn_rate", "acceleration", "turn_acceleration")
        for name in (*speeds, "wheel_separation"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(name, f"{getattr(self, name)} is not a positive number")
        if not math.isfinite(self.lidar_x + self.lidar_y + self.lidar_yaw):
            raise InputError("lidar", "its place on the robot must be finite")
        if not self.max_speed <= self.wheel_limit < math.inf:
            raise InputError("max_wheel_speed", f"it is below the max_speed of {self.max_speed:g}")

    @property
    def wheel_limit(self) -> float:
        """The fastest that a wheel's rim may go. By default, what driving or turning alone needs."""
        needed = max(self.max_speed, self.max_turn_rate * self.wheel_separation / 2)
        return needed if self.max_wheel_speed is None else self.max_wheel_speed
