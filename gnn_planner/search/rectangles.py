"""Rectangle reasoning (Li et al., AAAI 2019).

Two robots that start on one diagonal and head the same way meet wherever their straightest routes cross.
Splitting cell by cell would try every pair of routes. Instead one robot or the other is barred from a whole
side of the rectangle, at the steps when it could first be there.
"""

from gnn_planner.search.kernels import NONE, Bits, Ints, inlined, subkernel
from gnn_planner.search.problem import Problem
from gnn_planner.search.wavefront import mark
from gnn_planner.world.grid import WAIT


@inlined
def _row_col(problem: Problem, cell: int) -> tuple[int, int]:
    return divmod(cell - 64 * problem.margin, problem.stride)


@subkernel
def find_rectangle(
    problem: Problem, forced: Ints, robot: int, other: int, cell: int, step: int
) -> tuple[int, bool]:
    """For two robots that meet, the far corner of a rectangle that all their quickest routes cross, or NONE.

    Also whether `robot` is the one that crosses it along the rows. `forced` is (robots, horizon).
    """
    row, col = _row_col(problem, cell)
    row_a, col_a = _row_col(problem, problem.starts[robot])
    row_b, col_b = _row_col(problem, problem.starts[other])
    # Mirror the map so that both robots head down and right.
    down, right = 1 if 2 * row > row_a + row_b else -1, 1 if 2 * col > col_a + col_b else -1
    diagonal = down * row + right * col - step
    if down * row_a + right * col_a != diagonal or down * row_b + right * col_b != diagonal:
        return NONE, False
    along_rows = right * col_a < right * col_b
    across, downward = (robot, other) if along_rows else (other, robot)
    end_row, far_col = _last_forced(problem, forced[across], step, down, right, diagonal)
    far_row, end_col = _last_forced(problem, forced[downward], step, down, right, diagonal)
    if not (down * row <= end_row <= far_row and right * col <= end_col <= far_col):
        return NONE, False
    return 64 * problem.margin + down * end_row * problem.stride + right * end_col, along_rows


@inlined
def _last_forced(
    problem: Problem, forced: Ints, first: int, down: int, right: int, diagonal: int
) -> tuple[int, int]:
    """The mirrored row and column of the last forced cell that is reached with no wait or detour."""
    last = -(2**31), -(2**31)
    for step in range(first, len(forced)):
        if forced[step] != NONE:
            row, col = _row_col(problem, forced[step])
            if down * row + right * col != diagonal + step:
                break
            last = down * row, right * col
    return last


@inlined
def mark_barrier(
    problem: Problem, timetable: Bits, robot: int, corner: int, along_rows: bool, value: bool
) -> None:
    """Enter or erase the side through which the robot would leave the rectangle."""
    row, col = _row_col(problem, problem.starts[robot])
    corner_row, corner_col = _row_col(problem, corner)
    rows, cols = corner_row - row, corner_col - col
    length, offset = (rows, problem.stride) if along_rows else (cols, 1)
    for back in range(abs(length) + 1):
        cell = corner - back * (offset if length > 0 else -offset)
        mark(timetable, abs(rows) + abs(cols) - back, cell, WAIT, value)
