"""What claims rest on and end in: a robot's observations, and its moves."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gnn_planner.world.grid import Cell

Tile: TypeAlias = tuple[int, int]


class Observation(NamedTuple):
    time: float  # when the scan and the pose were taken, on the robot's own monotonic clock
    cell: Cell  # the cell that the robot is in, or is leaving
    scan: NDArray[np.uint8]  # a square centred on `cell`, reaching at least `scan_reach` cells each way
    entering: Cell | None = None  # the second cell, from the start of a move until the first is left
    halted: bool = False  # stopped between the two cells; the move resumes when it is commanded again
    ready: tuple[Cell, ...] | None = None  # the cells that the body is poised to enter; None for any
    step: int | None = None  # only from a world that runs in lockstep, where each step takes one command


class Move(NamedTuple):
    """A command. The robot must show in `target` by `expires`, or not be driven at all.

    The command that resumes a halted move may come more than once, so a follower drives to `target`.
    """

    step: int
    move: int
    target: Cell
    expires: float = math.inf  # on the robot's own clock; in lockstep a move expires with its step instead


def scan_reach(fov: int, r_comm: float) -> int:
    """Enough cells to see every robot in range, and the next cell's field of view and next claim."""
    return max(int(r_comm), fov // 2 + 1, 3)
