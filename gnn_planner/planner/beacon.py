"""The first record of a step: where a robot is going."""

import numpy as np

from gnn_planner.compilation.cache import cached_njit

ROUTE_MOVES = 21  # at 3 bits each in an int64, first move lowest; a wait ends the route

BEACON = np.dtype(
    [
        ("goal", "<u2", (2,)),
        ("to_go", "u1"),  # steps, saturating
        ("parked_for", "u1"),  # steps spent on the goal, saturating
        ("routes", "<i8", (2,)),  # the cheapest way, with ties going vertically and horizontally
        ("frustration", "u1"),  # non-zero when the robot asks to lead an escape
        ("plan", "u1"),  # the tag of the escape plan it follows, or 0
        ("holds_goal", "u1"),  # it is on its goal to stay, or queues for it
        ("crowd", "u1"),  # its estimate of the travellers a free cell, in 255ths
        ("moves_on", "u1"),  # it left its last goal at once, and so is not expected to park on this one
    ]
)


@cached_njit
def move_at(packed: int, index: int) -> int:
    """A move of a packed sequence. A faulty sender's codes that are no move read as waits."""
    move = (packed >> (3 * index)) & 7
    return move if move < 5 else 0
