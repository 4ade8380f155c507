"""Which proposed moves go ahead: what the robots' claims come to when the radio is perfect."""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.world.grid import MOVES, WAIT, Cells

MAX_CHAIN = 64  # robots that may follow one another into an empty cell in one step


@cached_njit
def arbitrate(ids: np.ndarray, cells: Cells, moves: np.ndarray, priorities: np.ndarray) -> np.ndarray:
    """The moves that are made.

    The greatest (priority, id) wins a cell. A winner moves only if the winners ahead of it reach an empty
    cell within MAX_CHAIN links, which allows following and excludes swaps and rotations.
    """
    shape = (cells[:, 0].max() + 3, cells[:, 1].max() + 3)  # with a border, for moves off the edge
    occupied, winner = np.zeros(shape, np.bool_), np.full(shape, -1, np.int32)
    for robot in range(len(ids)):
        occupied[cells[robot, 0] + 1, cells[robot, 1] + 1] = True
        if moves[robot] != WAIT:
            row, col = (
                cells[robot, 0] + 1 + MOVES[moves[robot], 0],
                cells[robot, 1] + 1 + MOVES[moves[robot], 1],
            )
            rival = winner[row, col]
            if rival < 0 or (priorities[robot], ids[robot]) > (priorities[rival], ids[rival]):
                winner[row, col] = robot
    made = np.zeros(len(ids), np.int64)
    for head in range(len(ids)):
        row, col = cells[head, 0] + 1 + MOVES[moves[head], 0], cells[head, 1] + 1 + MOVES[moves[head], 1]
        if occupied[row, col] or winner[row, col] != head:
            continue
        robot = head
        for _ in range(MAX_CHAIN):
            made[robot] = moves[robot]
            robot = winner[cells[robot, 0] + 1, cells[robot, 1] + 1]
            if robot < 0:
                break
    return made
