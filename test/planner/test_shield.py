from typing import NamedTuple

import numpy as np
import pytest

from gnn_planner.planner.arbitration import MAX_CHAIN, arbitrate
from gnn_planner.planner.inbox import Inbox, link_neighbours
from gnn_planner.planner.ranking import RANKING, UNSETTLED, is_last_ranking
from gnn_planner.planner.shield import MAX_REVISIONS, Proposals, new_proposals, run_shield
from gnn_planner.world.grid import DOWN, LEFT, MOVES, RIGHT, UP, WAIT
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.sensing import sense
from gnn_planner.world.validator import find_violations


class Outcome(NamedTuple):
    proposals: Proposals
    made: np.ndarray
    rankings: list[np.ndarray]  # of each round
    scans: np.ndarray


def settle(cells, preferences, *, pibt=True, heard=None, revising=False, r_comm=5.0):
    """Earlier robots have higher priority. Only the first `heard` are on the air."""
    cells, ids = np.array(cells, np.int32), np.arange(len(cells), dtype=np.int32)
    rankings = np.zeros(len(cells), RANKING)
    rankings["priority"], rankings["unsettled"] = ids[::-1], UNSETTLED * revising
    rankings["moves"] = [sum(move << 3 * place for place, move in enumerate(moves)) for moves in preferences]
    scans = sense(np.zeros(cells.max(axis=0) + 9, bool), cells, cells, 9)
    links, proposals = link_neighbours(cells, cells[:heard], r_comm), new_proposals(len(cells))
    sent, goes_on = [], True
    while goes_on:
        sent.append(rankings)
        inbox = Inbox(ids, cells, rankings, links)
        rankings, goes_on = run_shield(
            pibt, r_comm, len(sent) - 1, ids, cells, scans, rankings, inbox, proposals
        )
    return Outcome(proposals, arbitrate(ids, cells, *proposals), sent, scans)


def propose(cells, preferences, **options):
    return settle(cells, preferences, **options).proposals.moves.tolist()


def draw_pack(rng):
    """Most of a floor is taken. Nobody ranks a move off it, and some robots never revise."""
    case = draw_scenario("case", np.zeros((12, 12), bool), 110, rng)
    open_moves = [
        [move for move in range(5) if 0 <= min(to := cell + MOVES[move]) <= max(to) < 12]
        for cell in case.starts
    ]
    return case, [rng.permutation(moves).tolist() for moves in open_moves], rng.random(110) < 0.8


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


@pytest.mark.parametrize("r_comm", [2.0, 5.0])
def test_a_pack_settles_in_time_and_never_swaps_or_rotates(r_comm):
    rng = np.random.default_rng(0)
    for _ in range(30):
        case, preferences, revising = draw_pack(rng)
        _, made, rankings, _ = settle(case.starts, preferences, revising=revising, r_comm=r_comm)
        assert 1 < len(rankings) <= 1 + MAX_REVISIONS
        assert all(is_last_ranking(record.tobytes()) for record in rankings[-1])
        assert np.array_equal(rankings[-1][~revising], rankings[0][~revising])
        assert made.any() and not find_violations(case, np.stack([case.starts, case.starts + MOVES[made]]))


@pytest.mark.parametrize("length", [12, 16])
def test_revisions_carry_a_push_down_a_corridor_far_longer_than_the_radios_range(length):
    cells, preferences = (
        [(1, 1 + col) for col in range(length)],
        [[RIGHT]] + [[WAIT, LEFT, RIGHT]] * (length - 1),
    )
    assert not settle(cells, preferences).made.any()
    assert settle(cells, preferences, revising=True).made.tolist() == [RIGHT] * length


def test_a_push_that_fails_out_of_range_makes_the_pusher_take_its_next_move():
    cells = [(1, 1 + col) for col in range(12)]
    preferences = [[RIGHT, DOWN]] + [[WAIT, RIGHT]] * 10 + [[WAIT]]
    assert not settle(cells, preferences).made.any()
    assert settle(cells, preferences, revising=True).made.tolist() == [DOWN] + [WAIT] * 11


@pytest.mark.parametrize("r_comm", [2.0, 3.5, 5.0])
def test_a_robot_alone_decides_the_same_from_what_it_hears_within_range(r_comm):
    case, preferences, revising = draw_pack(np.random.default_rng(1))
    cells, ids = case.starts, np.arange(case.robots, dtype=np.int32)
    proposals, _, rankings, scans = settle(cells, preferences, revising=revising, r_comm=r_comm)
    for robot in ids:
        near, own = ids[np.linalg.norm(cells - cells[robot], axis=1) <= r_comm], slice(robot, robot + 1)
        links, alone = link_neighbours(cells[own], cells[near], r_comm), new_proposals(1)
        ranking = rankings[0][own]
        for revision, heard in enumerate(rankings):
            assert ranking == heard[own]
            inbox = Inbox(near, cells[near], heard[near], links)
            ranking, _ = run_shield(
                True, r_comm, revision, ids[own], cells[own], scans[own], ranking, inbox, alone
            )
        assert (alone.moves[0], alone.priorities[0]) == (proposals.moves[robot], proposals.priorities[robot])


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
    ids = np.arange(MAX_CHAIN + 4, dtype=np.int32)
    cells = np.stack([np.zeros_like(ids), ids + 1], axis=1)
    made = arbitrate(ids, cells, np.full(len(ids), LEFT), np.zeros(len(ids), np.uint32))
    assert made.tolist() == [LEFT] * MAX_CHAIN + [WAIT] * 4
