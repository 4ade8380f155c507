"""A scenario as the search kernels see it.

Cells are numbered row by row, with a wall after each row and a margin of walls at both ends.
A move is then one addition, and a set of cells is a bit string that a shift moves all at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.search.kernels import Bits, Ints, inlined
from gnn_planner.world.grid import (
    MOVES,
    OPPOSITE,
    UNREACHABLE,
    Blocked,
    Cells,
    ClosedMoves,
    Paths,
    closed_or_none,
    fill_distances,
    reverse_moves,
)

FORWARDS, BACKWARDS = range(2)  # in time


class Problem(NamedTuple):
    exits: NDArray[np.uint8]  # (cells,) bit m is set if move m is open, and leads to a free cell
    free_bits: Bits  # (cells / 64,)
    # (2, cells / 64, 5) the cells that a wave may not enter by each move, FORWARDS and BACKWARDS.
    # It has no words if no move is closed.
    closed_bits: Bits
    offsets: Ints  # (5,) what each move adds to a cell's number
    stride: int  # cells from one row to the next
    margin: int  # 64-cell words of wall at each end
    starts: Ints  # (robots,)
    goals: Ints  # (robots,)
    distances: NDArray[np.uint16]  # (robots, cells) steps to each robot's goal
    shortest: Ints  # (robots,) steps from start to goal
    sunk: Ints  # (robots,) added to a robot's cost if it moves at all
    rotations: bool  # whether a cycle of robots may move at once


@inlined
def is_open(problem: Problem, cell: int, move: int) -> bool:
    return problem.exits[np.uint64(cell)] >> move & 1 != 0


def build_problem(
    blocked: Blocked,
    starts: Cells,
    goals: Cells,
    rotations: bool,
    sunk: Ints | None = None,
    closed: ClosedMoves | None = None,
) -> Problem | None:
    """None if starts or goals are shared or on walls, or a goal is cut off. Cells must be on the map."""
    height, width = blocked.shape
    stride = width + 1
    margin = stride // 64 + 1
    inner = slice(64 * margin, 64 * margin + height * stride)
    walls = np.ones((height, stride), np.bool_)
    walls[:, :width] = blocked
    free = np.zeros(64 * (2 * margin + walls.size // 64 + 1), np.bool_)
    free[inner] = ~walls.ravel()
    shut = np.zeros(walls.shape, np.uint8)
    shut[:, :width] = closed_or_none(blocked, closed)

    ends = (np.array([starts, goals]) @ (stride, 1) + inner.start).astype(np.int32)
    if not free[ends].all() or any(len(set(cells)) < len(cells) for cells in ends.tolist()):
        return None
    distances = np.full((len(goals), len(free)), UNREACHABLE, np.uint16)
    for table, (row, col) in zip(distances, np.asarray(goals).tolist(), strict=True):
        fill_distances(walls, shut, row, col, table[inner].reshape(walls.shape))
    shortest = distances[np.arange(len(goals)), ends[0]].astype(np.int32)
    if shortest.max() == UNREACHABLE:
        return None
    offsets = (MOVES @ (stride, 1)).astype(np.int64)
    return Problem(
        exits=_find_exits(free, shut.ravel(), inner.start, offsets),
        closed_bits=_pack_closed(shut, inner, len(free)),
        free_bits=np.packbits(free, bitorder="little").view(np.uint64),
        offsets=offsets,
        stride=stride,
        margin=margin,
        starts=ends[0],
        goals=ends[1],
        distances=distances,
        shortest=shortest,
        sunk=np.where(shortest == 0, 0 if sunk is None else sunk, 0).astype(np.int32),
        rotations=bool(rotations),
    )


@cached_njit
def _find_exits(free: NDArray[np.bool_], closed: np.ndarray, first: int, offsets: Ints) -> NDArray[np.uint8]:
    """`closed` begins at cell `first`."""
    exits = np.zeros(len(free), np.uint8)
    for move, offset in enumerate(offsets):
        own, onward = exits[first:], free[first + offset :]
        for cell in range(len(closed)):
            own[cell] |= onward[cell] << move & ~closed[cell]
    return exits


def _pack_closed(closed: ClosedMoves, inner: slice, cells: int) -> Bits:
    if not closed.any():
        return np.zeros((2, 0, 5), np.uint64)
    bits = np.zeros((2, 1, cells), np.uint8)
    bits[FORWARDS, 0, inner], bits[BACKWARDS, 0, inner] = reverse_moves(closed).ravel(), closed.ravel()
    planes = np.packbits(bits >> OPPOSITE[:, None].astype(np.uint8) & 1, axis=-1, bitorder="little")
    return np.ascontiguousarray(planes.view(np.uint64).transpose(0, 2, 1))


def route_arrivals(problem: Problem, routes: Ints) -> Ints:
    """Each robot's last arrival. Routes are cell numbers, (robots, steps + 1), and end on the goals."""
    away = routes != problem.goals[:, None]
    return (away * np.arange(1, routes.shape[1] + 1, dtype=np.int32)).max(axis=1)


def route_cost(problem: Problem, routes: Ints) -> int:
    arrivals = route_arrivals(problem, routes)
    return int(arrivals.sum() + problem.sunk[arrivals > 0].sum())


def to_routes(problem: Problem, paths: Paths) -> Ints:
    return np.ascontiguousarray((paths @ (problem.stride, 1)).T + 64 * problem.margin, np.int32)


def to_paths(problem: Problem, routes: Ints) -> Paths:
    cells = routes.T[: route_arrivals(problem, routes).max() + 1] - 64 * problem.margin
    return np.ascontiguousarray(np.stack(np.divmod(cells, problem.stride), axis=-1), np.int32)
