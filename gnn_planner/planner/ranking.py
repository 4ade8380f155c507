"""What a robot tells the shield: its moves in order of preference, and its priority."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.belief import Maps, closed_for
from gnn_planner.planner.noise import uniform
from gnn_planner.planner.route_view import gain_and_regret
from gnn_planner.planner.situation import Situation
from gnn_planner.planner.terrain import may_move
from gnn_planner.world.grid import MOVES, WAIT
from gnn_planner.world.sensing import ROBOT

RANKING = np.dtype(
    [
        ("priority", "<u4"),
        ("moves", "<u2"),  # packed as in a route, best first
        ("unsettled", "u1"),  # non-zero if a revision follows; it counts down with the distance from a change
        # A revision adds what the robot's own run of PIBT found for it.
        ("refused", "u1"),  # a bit for each move that it could not have
        ("push", "u1"),  # the move by which another robot enters its cell, or a wait
        ("turn", "<i8"),  # of that push: the priority and id that began it, and how far it has come
    ]
)
UNSETTLED = 2
_UNSETTLED_BYTE = RANKING.fields["unsettled"][1]  # type: ignore[index]
_PACK = 5  # robots side by side, through which a push could leave somebody's range

# Taken off a traveller's score for waiting. The expert waits on knowledge that a robot lacks, and with PIBT
# a move that fails costs no more than a wait.
_IMPATIENCE = 2.0
# Added for each step that a move gains, and taken off for each that the look-ahead says it loses. The expert
# also goes round for reasons that a robot cannot see.
_GAIN_WEIGHT, _REGRET_WEIGHT = 0.8, 0.3
_ESCAPING = 1 << 31  # above every other priority
_TIE_DRAW = 7


class Scoring(NamedTuple):
    awake: np.ndarray  # the robots that ran the network; the other arrays have a row for each
    observations: NDArray[np.int8]
    scores: NDArray[np.float32]  # of the five moves


class RankingRule(NamedTuple):
    use_pibt: bool
    seed: int
    temperature: float
    has_routes: bool  # whether the observations are those of `route_view`


@cached_njit
def rank_moves(
    rule: RankingRule, situation: Situation, maps: Maps, scoring: Scoring, planned: np.ndarray
) -> np.ndarray:
    """`planned` is the move of an escape plan, or -1.

    A ranking ends in waits where it has no move left. For PIBT it leaves out the moves that the robot's
    own map rules out, even planned ones; for the simple shield they become waits.
    """
    use_pibt, seed, temperature, has_routes = rule
    step, ids, cells, scans, beacons, progress = situation
    awake, observations, scores = scoring
    rankings, pack = np.zeros(len(ids), RANKING), np.empty((_PACK, 2), np.int64)
    utility, is_open = np.empty(5), np.empty(5, np.bool_)
    scored = 0
    for robot in range(len(ids)):
        is_awake = scored < len(awake) and awake[scored] == robot
        terrain, closed, costs = maps.terrain[robot], closed_for(maps.closed, robot), maps.cost_to_go[robot]
        away_for = progress[robot].away_for
        for move in range(5):
            is_open[move] = may_move(terrain, closed, costs, cells[robot, 0], cells[robot, 1], move)
            noise = uniform(seed, ids[robot], step, move)
            if use_pibt and not is_open[move]:
                utility[move] = -np.inf
            elif move == planned[robot]:
                utility[move] = np.inf
            elif is_awake and np.isfinite(scores[scored, move]):
                gumbel = -np.log(-np.log(noise)) if temperature else 0.0
                impatience = _IMPATIENCE if use_pibt and move == WAIT and away_for else 0.0
                utility[move] = scores[scored, move] + temperature * gumbel - impatience
                if has_routes:
                    gain, regret = gain_and_regret(observations[scored], move)
                    utility[move] += _GAIN_WEIGHT * gain - _REGRET_WEIGHT * regret
            else:
                utility[move] = 1.0 if move == WAIT else noise
        scored += is_awake
        rankings[robot].moves, margin = _rank(utility, is_open)
        tie = uniform(seed, ids[robot], 0, _TIE_DRAW)
        priority = _priority(beacons[robot], away_for, margin if is_awake else 0.0, tie)
        rankings[robot].priority = _ESCAPING if planned[robot] >= 0 else priority
        rankings[robot].unsettled = UNSETTLED if use_pibt and _is_in_pack(scans[robot], pack) else 0
    return rankings


def is_last_ranking(record: bytes) -> bool:
    """Whether no revision follows. The record may lack its trailing zeros."""
    return not any(record[_UNSETTLED_BYTE : _UNSETTLED_BYTE + 1])


@cached_njit(inline="always")
def _is_in_pack(scan: np.ndarray, pack: np.ndarray) -> bool:
    """`pack` is room for the cells found."""
    pack[0], found, done = len(scan) // 2, 1, 0
    while done < found < _PACK:
        for move in range(1, 5):
            row, col = pack[done, 0] + MOVES[move, 0], pack[done, 1] + MOVES[move, 1]
            is_new = 0 <= row < len(scan) and 0 <= col < len(scan) and scan[row, col] == ROBOT
            for other in range(found):
                is_new &= pack[other, 0] != row or pack[other, 1] != col
            if is_new and found < _PACK:
                pack[found, 0], pack[found, 1] = row, col
                found += 1
        done += 1
    return found == _PACK


@cached_njit
def _rank(utility: np.ndarray, is_open: np.ndarray) -> tuple[int, float]:
    """The packed ranking, and the first choice's lead over the second. It uses up `utility`."""
    ranking, margin = 0, 0.0
    for place in range(5):
        move = int(utility.argmax())
        best, utility[move] = utility[move], -np.inf
        if best == -np.inf:
            break
        if place == 0:
            margin = best - utility.max()
        if is_open[move]:
            ranking |= move << (3 * place)
    return ranking, margin


@cached_njit
def _priority(beacon: np.record, away_for: int, margin: float, tie: float) -> int:
    """Travellers before parked robots, then whoever is surest of its move. Long waits outweigh that.

    Among robots that will park, the furthest from home goes first, since it would later push the others off
    their goals. Among those that move on, the nearest does.
    """
    urgency = 4.5 * min(margin, 8.0) + 0.2 * away_for + tie
    if beacon.to_go:
        far = np.log2(np.float64(beacon.to_go))  # under 8
        urgency += 5 + 3 * (8 - far if beacon.moves_on else far)
    return min(int(1024 * urgency), _ESCAPING - 1)
