"""What a robot on the grid senses: a square of cells around itself."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.world.grid import Blocked, Cells, ClosedMoves

FREE, WALL, ROBOT, UNSEEN = range(4)
Scans: TypeAlias = NDArray[np.uint8]  # (robots, fov, fov), each centred on its robot, which shows as ROBOT


@cached_njit
def sense(blocked: Blocked, occupied: Cells, observers: Cells, fov: int) -> Scans:
    """Scans from the `observers` cells, with robots on the `occupied` cells. Off the map reads as WALL."""
    height, width = blocked.shape
    reach = fov // 2
    truth = np.full((height + 2 * reach, width + 2 * reach), WALL, np.uint8)
    for row in range(height):
        for col in range(width):
            truth[row + reach, col + reach] = blocked[row, col]
    for row, col in occupied:
        truth[row + reach, col + reach] = ROBOT
    return _cut_out(truth, observers, fov)


def sense_closed(closed: ClosedMoves, observers: Cells, fov: int) -> ClosedMoves:
    """The closed moves of the cells that `sense` shows, (robots, fov, fov)."""
    return _cut_out(np.pad(closed, fov // 2), observers, fov)


@cached_njit
def occlude(scans: Scans, observers: np.ndarray) -> None:
    """In these rows, cells become UNSEEN where a wall stands on the straight line from the centre.

    Robots stay, since the radio places them.
    """
    reach = scans.shape[1] // 2
    for observer in observers:
        scan, walls = scans[observer], scans[observer] == WALL
        for row in range(-reach, reach + 1):
            for col in range(-reach, reach + 1):
                steps, hidden = max(abs(row), abs(col)), False
                for step in range(1, steps):
                    hidden |= walls[reach + round(row * step / steps), reach + round(col * step / steps)]
                if hidden and scan[reach + row, reach + col] != ROBOT:
                    scan[reach + row, reach + col] = UNSEEN


@cached_njit
def _cut_out(padded: np.ndarray, observers: Cells, fov: int) -> np.ndarray:
    squares = np.empty((len(observers), fov, fov), np.uint8)
    for robot in range(len(observers)):
        for row in range(fov):
            for col in range(fov):
                squares[robot, row, col] = padded[observers[robot, 0] + row, observers[robot, 1] + col]
    return squares
