"""What can go wrong in a simulated run. Times are in seconds, and lengths in metres."""

import math
from typing import Annotated

from gnn_planner.errors import InputError
from gnn_planner.schema import schema
from gnn_planner.value_rules import NotNegative, Share, within


@schema
class Faults:
    seed: int = 0

    # These stop at `until`.
    until: float = math.inf
    loss: Share = 0.0  # of each packet, for each listener
    # Each delivery takes a uniform time up to this, so packets overtake one another.
    delay: Annotated[float, within(0, 60, "s")] = 0.0
    stragglers: Share = 0.0  # share of deliveries that take up to `outage` longer
    duplication: Share = 0.0
    one_way: Share = 0.0  # share of directed links that carry nothing
    bursts: int = 0  # spells in which one robot hears nothing
    partitions: int = 0  # spells in which two halves of the fleet do not hear each other
    pauses: int = 0  # a process freezes, and then reads its old packets
    restarts: int = 0  # a process is killed, and a new one starts
    absences: int = 0  # a robot is carried off, and later set down elsewhere
    late_joins: int = 0  # a robot is absent from the start
    outage: float = 4.0  # the longest of any of the spells above
    scan_lag: float = 0.0  # each sweep is delivered up to this late
    lost_rays: Share = 0.0  # share of rays that give no return

    # These last.
    crashes: int = 0  # robots that die at a random point on their way
    latency: Annotated[float, within(0, 5, "s")] = 0.0  # from a command until the base acts on it
    slip: Share = 0.0  # odometry counts distances and turns up to this share too long or short
    pose_error: NotNegative = 0.0  # a fix's standard deviation on each axis; yaw has half as many radians
    first_spread: NotNegative = 0.0  # what a new localiser states on top of that, until the robot has moved
    blind: bool = False  # lidars miss the other robots
    people: int = 0
    posts: int = 0  # that are on no map
    clock_drift: float = 0.0  # clocks run up to this share fast or slow; their offsets always differ

    def __post_init__(self) -> None:
        spells = (self.bursts, self.partitions, self.pauses, self.restarts, self.absences, self.late_joins)
        if any(spells) and self.until == math.inf:
            raise InputError("until", "spells need a time by which they are over")
