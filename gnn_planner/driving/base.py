"""What a robot's base and lidar are like, in metres, radians and seconds."""

from typing import Annotated

from gnn_planner.driving.sweep import NO_RETURNS
from gnn_planner.errors import InputError
from gnn_planner.schema import schema
from gnn_planner.value_rules import NotNegative, Number, Positive, listed, one_of


@schema
class Base:
    """The default speeds are within a TurtleBot3 Burger's."""

    drive: Annotated[str, one_of("differential", "holonomic")] = "differential"
    radius: Positive | None = None  # by default the fleet's, which is its largest robot's
    max_speed: Positive = 0.2
    max_turn_rate: Positive = 2.0
    acceleration: Positive = 1.0
    turn_acceleration: Positive = 6.0
    wheel_separation: Positive = 0.16  # of a differential base
    max_wheel_speed: Number | None = None  # see `wheel_limit`
    # The lidar in the base's frame, whose origin is the point that the robot turns about.
    lidar_x: Number = 0.0
    lidar_y: Number = 0.0
    lidar_yaw: Number = 0.0
    lidar_upside_down: bool = False
    lidar_no_return: Annotated[str, one_of(*NO_RETURNS)] = "inf"  # for a ray that hits nothing
    # Sectors of its own angles that the robot's body hides
    lidar_blind: Annotated[tuple[Number, ...], listed("pairs of angles: from, to", range(0, 10**6, 2))] = ()
    pose_error: NotNegative = 0.01  # a standard deviation on each axis, where a pose has no covariance

    def __post_init__(self) -> None:
        if self.wheel_limit < self.max_speed:
            raise InputError("max_wheel_speed", f"it is below the max_speed of {self.max_speed:g}")

    @property
    def wheel_limit(self) -> float:
        """The fastest that a wheel's rim may go. By default, what driving or turning alone needs."""
        needed = max(self.max_speed, self.max_turn_rate * self.wheel_separation / 2)
        return needed if self.max_wheel_speed is None else self.max_wheel_speed
