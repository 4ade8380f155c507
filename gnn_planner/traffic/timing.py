"""A robot's time limits, in seconds on its own clock."""

import math

from gnn_planner.errors import InputError
from gnn_planner.schema import schema
from gnn_planner.value_rules import NotNegative, Positive

CLOCK_MARGIN = 0.9  # leaves room for clocks that run up to 5% fast or slow


@schema
class Timing:
    # Safety rests on these three being true of every robot in the fleet.
    fastest_move: Positive = 1.0  # from a command until the robot is wholly out of its old cell
    show_time: NotNegative = 0.1  # from a command until the robot can be sensed in its new cell
    scan_age: NotNegative = 0.15  # older observations are not acted on

    # The rest only decide how fast the fleet is.
    repeat: Positive = 0.08  # between packets while some are being lost, or a grant is wanted
    heartbeat: Positive = 0.6  # between packets otherwise
    feature_wait: NotNegative = 0.15  # for late features, before the neighbour's last ones stand in
    silence: Positive = 2.0  # a robot unheard for this long is no longer waited for
    patience: Positive = 5.0  # the longest wait for a step's records, for a verdict, and for a claimed cell

    def __post_init__(self) -> None:
        blind = 2 * (self.scan_age + self.show_time)
        if blind > CLOCK_MARGIN * self.fastest_move:
            raise InputError(
                "timing",
                f"with this scan_age and show_time, robots could collide unless fastest_move is at least "
                f"{blind / CLOCK_MARGIN:.3g} s",
            )

    @property
    def show_wait(self) -> float:
        """After which a command has shown or is void, even by a fast clock."""
        return self.show_time / CLOCK_MARGIN

    @property
    def grant_life(self) -> float:
        """From a request until its grants lapse: too short for another robot to take the granter's place."""
        return CLOCK_MARGIN * self.fastest_move - 2 * self.scan_age - self.show_time


# In a lockstep world the step number is the claims' clock: all of a step happens at one instant.
LOCKSTEP = Timing(fastest_move=1.0, show_time=0.0, scan_age=0.0)


class Alarm:
    """The time of a poll, and the earliest deadline that was found to lie ahead of it."""

    __slots__ = ("now", "wake_at")

    def __init__(self) -> None:
        self.now, self.wake_at = -math.inf, math.inf

    def past(self, deadline: float) -> bool:
        if self.now < deadline < self.wake_at:
            self.wake_at = deadline
        return self.now >= deadline
