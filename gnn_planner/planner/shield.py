"""Shields turn the rankings a robot has heard into the one move it proposes.

`pibt` is priority inheritance with backtracking (Okumura et al. 2022; as a shield, Veerapaneni et al. 2024),
run by each robot on its own neighbourhood. `simple` is the rule of Li et al. 2020.
"""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.beacon import move_at
from gnn_planner.planner.inbox import MAX_LINKS, Inbox
from gnn_planner.planner.situation import Situation
from gnn_planner.world.grid import MOVES, WAIT
from gnn_planner.world.sensing import ROBOT

# Columns of the local table. Row 0 is the robot itself, and cells are indices into a square around it.
_CELL, _RANKING, _RANK, _MOVE, _TRIED = range(5)
_UNDECIDED = -1


@cached_njit
def propose_moves(
    use_pibt: bool, reach: int, situation: Situation, rankings: np.ndarray, inbox: Inbox
) -> np.ndarray:
    """`reach` is how far off a linked or sensed robot can be, in cells along an axis."""
    _, ids, cells, scans, _, _ = situation
    heard_ids, heard_cells, heard, links = inbox
    side, sight = 2 * reach + 3, scans.shape[1] // 2
    centre = side * side // 2
    strides = MOVES[:, 0] * side + MOVES[:, 1]
    occupant, taken = np.empty(side * side, np.int8), np.empty(side * side, np.bool_)
    table, chain = np.empty((MAX_LINKS + 1, 5), np.int64), np.empty(MAX_LINKS + 1, np.int64)
    moves = np.zeros(len(ids), np.int64)
    for robot in range(len(ids)):
        occupant[:], taken[:] = -1, False
        # A robot that is sensed but not heard is taken to stay.
        for row in range(-sight, sight + 1):
            for col in range(-sight, sight + 1):
                taken[centre + row * side + col] = scans[robot, row + sight, col + sight] == ROBOT
        count = 0
        while count <= MAX_LINKS and (count == 0 or links[robot, count - 1] >= 0):
            if count == 0:
                cell, ranking, identity = centre, rankings[robot], ids[robot]
            else:
                sender = links[robot, count - 1]
                d_row, d_col = (
                    heard_cells[sender, 0] - cells[robot, 0],
                    heard_cells[sender, 1] - cells[robot, 1],
                )
                cell, ranking, identity = centre + d_row * side + d_col, heard[sender], heard_ids[sender]
            table[count, _CELL], table[count, _RANKING] = cell, ranking.moves
            table[count, _RANK] = np.int64(ranking.priority) << 31 | identity
            table[count, _MOVE], table[count, _TRIED] = _UNDECIDED, 0
            occupant[cell], taken[cell] = count, False
            count += 1
        if use_pibt:
            while table[0, _MOVE] == _UNDECIDED:
                chain[0] = _first_undecided(table, count)
                _inherit_and_backtrack(table, chain, occupant, taken, strides)
            moves[robot] = table[0, _MOVE]
        else:
            moves[robot] = _first_choice_unless_contested(table, count, taken, strides)
    return moves


@cached_njit(inline="always")
def _first_undecided(table: np.ndarray, count: int) -> int:
    first = 0
    for other in range(1, count):
        if table[other, _MOVE] == _UNDECIDED and table[other, _RANK] > table[first, _RANK]:
            first = other
    return first


@cached_njit(inline="always")
def _inherit_and_backtrack(
    table: np.ndarray, chain: np.ndarray, occupant: np.ndarray, taken: np.ndarray, strides: np.ndarray
) -> None:
    """Decide `chain[0]` and everyone it pushes."""
    depth = 0
    while depth >= 0:
        robot = chain[depth]
        if table[robot, _TRIED] == 5:
            table[robot, _MOVE], taken[table[robot, _CELL]] = WAIT, True
            depth -= 1
            continue
        move = move_at(table[robot, _RANKING], table[robot, _TRIED])
        table[robot, _TRIED] += 1
        target = table[robot, _CELL] + strides[move]
        # The chain's other cells are taken already, so this one test rules out swaps and rotations.
        if taken[target] or (depth > 0 and target == table[chain[0], _CELL]):
            continue
        table[robot, _MOVE], taken[target] = move, True
        pushed = occupant[target]
        if pushed < 0 or table[pushed, _MOVE] != _UNDECIDED:
            return
        depth += 1
        chain[depth] = pushed


@cached_njit(inline="always")
def _first_choice_unless_contested(
    table: np.ndarray, count: int, taken: np.ndarray, strides: np.ndarray
) -> int:
    move = move_at(table[0, _RANKING], 0)
    target = table[0, _CELL] + strides[move]
    for other in range(1, count):
        wanted = table[other, _CELL] + strides[move_at(table[other, _RANKING], 0)]
        if wanted == target or (table[other, _CELL] == target and wanted == table[0, _CELL]):
            return WAIT
    return WAIT if taken[target] else move
