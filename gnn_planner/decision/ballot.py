"""The last record of a step: a robot's moves in order of preference, and its priority."""

import numpy as np
from numba import njit

from gnn_planner.decision.noise import uniform
from gnn_planner.perception.belief import is_passable
from gnn_planner.world.grid import MOVES, WAIT, Cells

BALLOT = np.dtype([("priority", "<u4"), ("ranking", "<u2")])  # moves packed as in a route, best first

_ESCAPING = 1 << 31


@njit(cache=True)
def write_ballots(
    seed: int,
    step: int,
    ids: np.ndarray,
    cells: Cells,
    terrain: np.ndarray,
    awake: np.ndarray,
    scores: np.ndarray,
    temperature: float,
    skip_walls: bool,
    away_for: np.ndarray,
    frustration: np.ndarray,
    planned: np.ndarray,
    tune: np.ndarray,
) -> np.ndarray:
    """`scores` has a row for each of `awake`. `planned` is the move of an escape plan, or -1.

    A ranking ends in waits where it has no move left. With `skip_walls` it leaves out moves into walls;
    without, they become waits.
    """
    ballots = np.empty(len(ids), BALLOT)
    utility = np.empty(5)
    scored = 0
    for robot in range(len(ids)):
        is_awake = scored < len(awake) and awake[scored] == robot
        own, row, col = terrain[robot], cells[robot, 0], cells[robot, 1]
        heat = temperature + tune[0] * max(frustration[robot] - tune[1], 0)
        for move in range(5):
            noise = uniform(seed, ids[robot], step, move)
            if skip_walls and not is_passable(own, row + MOVES[move, 0], col + MOVES[move, 1]):
                utility[move] = -np.inf
            elif move == planned[robot]:
                utility[move] = np.inf
            elif is_awake and np.isfinite(scores[scored, move]):
                utility[move] = scores[scored, move] - (heat * np.log(-np.log(noise)) if heat else 0.0)
            else:
                utility[move] = 1.0 if move == WAIT else noise
        scored += is_awake
        ranking, margin = 0, 0.0
        for place in range(5):
            move = utility.argmax()
            if utility[move] == -np.inf:
                break
            if place < 2:
                margin = utility[move] if place == 0 else margin - utility[move]
            if is_passable(own, row + MOVES[move, 0], col + MOVES[move, 1]):
                ranking |= move << (3 * place)
            utility[move] = -np.inf
        ballots[robot].ranking = ranking
        urgency = tune[2] * min(away_for[robot], 1) + tune[3] * away_for[robot] + tune[5] * frustration[robot]
        if is_awake:
            urgency += tune[4] * min(abs(margin), 8.0) + tune[6] * (ranking & 7 != WAIT)
        urgency += tune[7] * uniform(seed, ids[robot], 0, 7)
        ballots[robot].priority = _ESCAPING if planned[robot] >= 0 else min(int(urgency * 1024), _ESCAPING - 1)
    return ballots
