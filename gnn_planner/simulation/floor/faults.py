"""What can go wrong in a simulated run. Times are in seconds; the fastest robots take 1 s a move."""

import math
from typing import Annotated

import numpy as np

from gnn_planner.errors import InputError
from gnn_planner.schema import schema
from gnn_planner.value_rules import Share, within
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import Scenario, largest_region

_TRIP = 3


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
    scan_lag: float = 0.0  # each observation is up to this old
    blind_spots: Share = 0.0  # share of cells that a scan misses

    # These last.
    crashes: int = 0  # robots that die at a random point on their way
    shadows: bool = False  # walls and robots hide the cells behind them
    slowest_move: float = 1.0
    clock_drift: float = 0.0  # clocks run up to this share fast or slow; their offsets always differ

    def __post_init__(self) -> None:
        spells = (self.bursts, self.partitions, self.pauses, self.restarts, self.absences, self.late_joins)
        if any(spells) and self.until == math.inf:
            raise InputError("until", "spells need a time by which they are over")


def draw_episode(seed: int) -> tuple[Scenario, Faults]:
    """Short trips for 10 to 40 robots, mostly few, on a small crowded map, with every fault at once.

    Every tenth seed has deaths too.
    """
    rng = np.random.default_rng(seed)
    robots = 10 + int(31 * rng.random() ** 12)
    side = math.ceil(math.sqrt(robots / rng.uniform(0.08, 0.16)))
    blocked = random_map(side, side, 0.1, rng)
    free = largest_region(blocked)
    starts = rng.permutation(free)[:robots]
    # Each robot takes, of the goals that are left, the one nearest to a trip of _TRIP moves.
    misfit = abs(abs(starts[:, None] - free).sum(axis=-1) - _TRIP) + rng.random((len(starts), len(free)))
    goals = []
    for row in misfit:
        goals.append(free[row.argmin()])
        misfit[:, row.argmin()] = np.inf
    return Scenario(f"episode {seed}", blocked, starts, np.array(goals)), Faults(
        seed=seed,
        until=rng.uniform(3, 7),
        loss=min(rng.uniform(0, 1), 0.9),
        delay=rng.uniform(0, 0.4),
        stragglers=rng.uniform(0, 0.05),
        duplication=rng.uniform(0, 0.1),
        one_way=rng.uniform(0, 0.2),
        bursts=int(rng.integers(1, 5)),
        partitions=1,
        pauses=int(rng.integers(1, 4)),
        restarts=int(rng.integers(1, 4)),
        absences=int(rng.integers(2)),
        late_joins=int(rng.integers(2)),
        scan_lag=rng.uniform(0, 0.3),
        blind_spots=rng.uniform(0, 0.2),
        crashes=int(rng.integers(1, 3)) * (seed % 10 == 9),
        shadows=True,
        slowest_move=rng.uniform(1, 2),
        clock_drift=0.05,
    )
