import numpy as np
import pytest

from gnn_planner.planner.arbitration import MAX_CHAIN, arbitrate
from gnn_planner.planner.beacon import BEACON
from gnn_planner.planner.frustration import PROGRESS
from gnn_planner.planner.inbox import Inbox, link_neighbours
from gnn_planner.planner.ranking import RANKING
from gnn_planner.planner.shield import propose_moves
from gnn_planner.planner.situation import Situation
from gnn_planner.world.grid import DOWN, LEFT, MOVES, RIGHT, UP, WAIT
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.sensing import sense
from gnn_planner.world.validator import find_violations


def propose(cells, preferences, *, pibt=True, heard=None):
    """Earlier robots have higher priority. Only the first `heard` are on the air."""
    cells, ids = np.array(cells, np.int32), np.arange(len(cells), dtype=np.int32)
    rankings = np.zeros(len(cells), RANKING)
    rankings["priority"] = ids[::-1]
    rankings["moves"] = [sum(move << 3 * place for place, move in enumerate(moves)) for moves in preferences]
    scans = sense(np.zeros((9, 9), bool), cells, cells, 9)
    links = link_neighbours(cells, cells[:heard], 5.0)
    situation = Situation(0, ids, cells, scans, np.zeros(len(ids), BEACON), np.zeros(len(ids), PROGRESS))
    return propose_moves(pibt, 5, situation, rankings, Inbox(ids, cells, rankings, links)).tolist()


def test_pibt_pushes_backtracks_and_never_swaps():
    pair = [(1, 1), (1, 2)]
    assert propose(pair, [[RIGHT], [WAIT, LEFT, UP]]) == [RIGHT, UP]
    assert propose(pair, [[RIGHT, DOWN], [LEFT]]) == [DOWN, WAIT]


def test_pibt_does_not_close_a_ring():
    ring = [(1, 1), (1, 2), (2, 2), (2, 1)]
    assert propose(ring, [[RIGHT], [DOWN], [LEFT], [UP]]) == [WAIT] * 4
    assert propose(ring, [[RIGHT], [DOWN], [LEFT], [UP, DOWN]]) == [RIGHT, DOWN, LEFT, DOWN]


def test_a_robot_that_is_sensed_but_not_heard_is_not_pushed():
    assert propose([(1, 1), (1, 2)], [[RIGHT, DOWN], [UP]], heard=1)[0] == DOWN


def test_the_simple_shield_waits_on_contests_and_swaps_but_follows():
    assert propose([(1, 1), (1, 3)], [[RIGHT, UP], [LEFT, UP]], pibt=False) == [WAIT, WAIT]
    assert propose([(1, 1), (1, 2)], [[RIGHT, UP], [LEFT, UP]], pibt=False) == [WAIT, WAIT]
    assert propose([(1, 1), (1, 2)], [[RIGHT], [RIGHT]], pibt=False) == [RIGHT, RIGHT]


def test_robots_that_all_hear_each_other_propose_moves_that_all_go_ahead():
    rng, ids = np.random.default_rng(0), np.arange(12, dtype=np.int32)
    for _ in range(200):
        cells = draw_scenario("case", np.zeros((4, 4), bool), 12, rng).starts + 1
        moves = np.array(propose(cells, [rng.permutation(5).tolist() for _ in ids]))
        assert np.array_equal(arbitrate(ids, cells, moves, np.zeros(12, np.uint32)), moves)


@pytest.mark.parametrize("seed", range(3))
def test_arbitration_makes_any_proposals_safe(seed):
    rng, ids = np.random.default_rng(seed), np.arange(30, dtype=np.int32)
    for _ in range(100):
        case = draw_scenario("case", np.zeros((6, 6), bool), 30, rng)
        moves = rng.integers(5, size=30)
        moves[((case.starts + MOVES[moves]) % 7 == 6).any(axis=1)] = WAIT
        made = arbitrate(ids, case.starts, moves, rng.integers(3, size=30).astype(np.uint32))
        assert ((made == moves) | (made == WAIT)).all()
        assert not find_violations(case, np.stack([case.starts, case.starts + MOVES[made]]))


def test_a_queue_moves_up_to_the_chain_limit():
    ids = np.arange(20, dtype=np.int32)
    cells = np.stack([np.zeros_like(ids), ids + 1], axis=1)
    made = arbitrate(ids, cells, np.full(20, LEFT), np.zeros(20, np.uint32))
    assert made.tolist() == [LEFT] * MAX_CHAIN + [WAIT] * (20 - MAX_CHAIN)
