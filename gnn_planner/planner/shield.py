"""Shields turn the rankings a robot has heard into the one move it proposes.

`pibt` is priority inheritance with backtracking (Okumura et al. 2022; as a shield, Veerapaneni et al. 2024),
run by each robot on its own neighbourhood. In a pack, a push can come from beyond that, or fail there. So
each robot of a pack tells what its own run found for it, and all run PIBT again with those findings at the
edge of their range, until they settle. `simple` is the rule of Li et al. 2020.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.arbitration import MAX_CHAIN
from gnn_planner.planner.beacon import move_at
from gnn_planner.planner.inbox import MAX_LINKS, Inbox
from gnn_planner.planner.ranking import UNSETTLED
from gnn_planner.world.grid import MOVES, WAIT, Cells
from gnn_planner.world.sensing import ROBOT, Scans

MAX_REVISIONS = 7  # rounds after the first ranking. Each carries a push about one radio range further

# Columns of the local table. Row 0 is the robot itself, and cells are indices into a square around it.
_CELL, _RANKING, _ID, _OWN_TURN, _TURN, _PUSH, _REFUSED, _MOVE, _TRIED = range(9)
_UNDECIDED = -1
_NO_MOVE = np.array([_UNDECIDED])
_FIRST = 255  # the last byte of a turn, which counts down along a push


class Proposals(NamedTuple):
    moves: NDArray[np.int64]
    priorities: NDArray[np.uint32]  # of the robot that began the push, if there is one


class _Neighbourhood(NamedTuple):
    table: np.ndarray
    chain: np.ndarray  # rows of the table, each pushed by the one before
    occupant: np.ndarray  # each cell's row, or -1
    taken: np.ndarray  # cells that somebody will be in
    strides: np.ndarray  # what each move adds to a cell


@cached_njit
def run_shield(
    use_pibt: bool,
    r_comm: float,
    revision: int,
    ids: np.ndarray,
    cells: Cells,
    scans: Scans,
    rankings: np.ndarray,
    inbox: Inbox,
    proposals: Proposals,
) -> tuple[np.ndarray, bool]:
    """Fills in `proposals`. Returns the next `rankings`, and whether any robot is to broadcast its own.

    A robot that has sent its last ranking decides once more, and its row then stays as it is.
    """
    side = 2 * max(int(r_comm), scans.shape[1] // 2) + 3
    around = _Neighbourhood(
        np.empty((MAX_LINKS + 1, 9), np.int64),
        np.empty(MAX_LINKS + 1, np.int64),
        np.empty(side * side, np.int8),
        np.empty(side * side, np.bool_),
        MOVES[:, 0] * side + MOVES[:, 1],
    )
    revised, goes_on, own = rankings.copy(), False, around.table[0]
    for robot in range(len(ids)):
        if proposals.moves[robot] != _UNDECIDED:
            continue
        count, unrest = _gather(around, side, r_comm, robot, ids, cells, scans[robot], rankings, inbox)
        if use_pibt:
            while own[_MOVE] == _UNDECIDED:
                _inherit_and_backtrack(around, _first_undecided(around, count))
        else:
            own[_MOVE] = _first_choice_unless_contested(around, count)
        if not rankings[robot].unsettled:
            proposals.moves[robot], proposals.priorities[robot] = own[_MOVE], own[_TURN] >> 24
            continue
        record, goes_on = revised[robot], True
        turn = own[_TURN] if own[_PUSH] else 0
        changed = (record.turn, record.push, record.refused) != (turn, own[_PUSH], own[_REFUSED])
        record.turn, record.push, record.refused = turn, own[_PUSH], own[_REFUSED]
        record.unsettled = 0 if revision + 1 == MAX_REVISIONS else UNSETTLED if changed else unrest - 1
    return revised, goes_on


def new_proposals(robots: int) -> Proposals:
    return Proposals(_NO_MOVE.repeat(robots), np.empty(robots, np.uint32))


@cached_njit(inline="always")
def _gather(
    around: _Neighbourhood,
    side: int,
    r_comm: float,
    robot: int,
    ids: np.ndarray,
    cells: Cells,
    scan: np.ndarray,
    rankings: np.ndarray,
    inbox: Inbox,
) -> tuple[int, int]:
    """Returns the rows filled, and how unsettled the least settled of those robots is."""
    table, _, occupant, taken, strides = around
    heard_ids, heard_cells, heard, links = inbox
    centre, sight = side * side // 2, len(scan) // 2
    occupant[:], taken[:] = -1, False
    # A robot that is sensed but not heard is taken to stay.
    for row in range(-sight, sight + 1):
        for col in range(-sight, sight + 1):
            taken[centre + row * side + col] = scan[row + sight, col + sight] == ROBOT
    count = unrest = 0
    while count <= MAX_LINKS and (count == 0 or links[robot, count - 1] >= 0):
        if count == 0:
            d_row, d_col, record, identity = 0, 0, rankings[robot], ids[robot]
        else:
            sender = links[robot, count - 1]
            d_row, d_col = heard_cells[sender, 0] - cells[robot, 0], heard_cells[sender, 1] - cells[robot, 1]
            record, identity = heard[sender], heard_ids[sender]
        cell = centre + d_row * side + d_col
        table[count, _CELL], table[count, _RANKING], table[count, _ID] = cell, record.moves, identity
        table[count, _OWN_TURN] = (np.int64(record.priority) << 16 | identity) << 8 | _FIRST
        table[count, _TURN], table[count, _PUSH] = record.turn, move_at(record.push, 0)
        table[count, _REFUSED] = record.refused and record.refused & _moves_to_edge(d_row, d_col, r_comm)
        table[count, _MOVE], table[count, _TRIED] = _UNDECIDED, 0
        occupant[cell], taken[cell] = count, False
        count, unrest = count + 1, max(unrest, min(record.unsettled, UNSETTLED))
    # What was found for a robot counts only if its pusher is unheard. Otherwise this run finds it afresh.
    for row in range(count):
        pusher = occupant[table[row, _CELL] - strides[table[row, _PUSH]]]
        if pusher >= 0 or table[row, _TURN] <= table[row, _OWN_TURN]:
            table[row, _TURN], table[row, _PUSH] = table[row, _OWN_TURN], WAIT
    return count, unrest


@cached_njit
def _moves_to_edge(row: int, col: int, r_comm: float) -> int:
    """A bit for each move from this offset to a cell that a robot out of range could contest."""
    bits = 0
    for move in range(1, 5):
        rows, cols = abs(row + MOVES[move, 0]), abs(col + MOVES[move, 1])
        bits |= (rows * rows + cols * cols + 2 * max(rows, cols) + 1 > r_comm * r_comm) << move
    return bits


@cached_njit(inline="always")
def _first_undecided(around: _Neighbourhood, count: int) -> int:
    table, first = around.table, 0
    for other in range(1, count):
        if table[other, _MOVE] == _UNDECIDED and table[other, _TURN] > table[first, _TURN]:
            first = other
    return first


@cached_njit(inline="always")
def _inherit_and_backtrack(around: _Neighbourhood, first: int) -> None:
    """Decide the robot in this row, and everyone it pushes."""
    table, chain, occupant, taken, strides = around
    cell, push, turn = table[first, _CELL], table[first, _PUSH], table[first, _TURN]
    chain[0], depth, origin = first, 0, turn >> 8 & 0xFFFF
    if push and taken[cell]:  # Its pusher has lost the cell, so it waits for its own turn.
        table[first, _TURN], table[first, _PUSH], depth = table[first, _OWN_TURN], WAIT, -1
    elif push:
        taken[cell] = taken[cell - strides[push]] = True
    while depth >= 0:
        robot = chain[depth]
        if table[robot, _TRIED] == 5:
            table[robot, _MOVE], taken[table[robot, _CELL]] = WAIT, True
            depth -= 1
            if depth >= 0:
                table[chain[depth], _REFUSED] |= 1 << table[chain[depth], _MOVE]
            continue
        move = move_at(table[robot, _RANKING], table[robot, _TRIED])
        table[robot, _TRIED] += 1
        target = table[robot, _CELL] + strides[move]
        ahead = occupant[target] if move != WAIT else -1
        pushes = ahead >= 0 and table[ahead, _MOVE] == _UNDECIDED
        # The chain's other cells are taken already, so this one test rules out swaps and rotations.
        closes_ring = ahead >= 0 and table[ahead, _ID] == origin
        too_long = pushes and _FIRST - (turn & 0xFF) >= MAX_CHAIN - 1
        if taken[target] or closes_ring or too_long or table[robot, _REFUSED] >> move & 1:
            table[robot, _REFUSED] |= (move != WAIT) << move
            continue
        table[robot, _MOVE], taken[target] = move, True
        if not pushes:
            break
        depth, turn = depth + 1, turn - 1
        chain[depth], table[ahead, _TURN], table[ahead, _PUSH] = ahead, turn, move


@cached_njit(inline="always")
def _first_choice_unless_contested(around: _Neighbourhood, count: int) -> int:
    table, _, _, taken, strides = around
    move = move_at(table[0, _RANKING], 0)
    target = table[0, _CELL] + strides[move]
    for other in range(1, count):
        wanted = table[other, _CELL] + strides[move_at(table[other, _RANKING], 0)]
        if wanted == target or (table[other, _CELL] == target and wanted == table[0, _CELL]):
            return WAIT
    return WAIT if taken[target] else move
