import heapq

import numpy as np
import pytest

from gnn_planner.planner import guidance
from gnn_planner.planner.belief import Beliefs
from gnn_planner.planner.guidance import CROWDS, derive_guidance
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.planner.weighted_search import MAX_WEIGHT, fill_costs
from gnn_planner.simulation.batch.lifelong_run import run_lifelong
from gnn_planner.simulation.batch.lockstep import LockstepFleet
from gnn_planner.world.grid import LEFT, MOVES, RIGHT, UNREACHABLE, distances_to
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.thin_walls import draw_closed_moves


def two_rooms():
    """Joined by one-cell aisles along rows 3 and 6."""
    blocked = np.zeros((10, 24), bool)
    blocked[:, 8:16] = True
    blocked[[3, 6]] = False
    return blocked


@pytest.mark.parametrize("seed", range(10))
def test_the_bucket_queue_finds_what_a_heap_does(seed):
    rng, goal = np.random.default_rng(seed), (4, 5)
    blocked = random_map(9, 13, 0.2, rng)
    blocked[goal] = False
    closed = draw_closed_moves(blocked, 0.1, 0.2, rng)
    weights = rng.integers(1, MAX_WEIGHT, (9, 13, 5), np.uint8, endpoint=True)
    expected, queue = np.full(blocked.shape, UNREACHABLE), [(0, goal)]
    while queue:
        cost, cell = heapq.heappop(queue)
        if cost < expected[cell]:
            expected[cell] = cost
            for move in range(1, 5):
                row, col = before = tuple((cell - MOVES[move]).tolist())
                if 0 <= row < 9 and 0 <= col < 13 and not blocked[before] and not closed[before] >> move & 1:
                    heapq.heappush(queue, (cost + int(weights[before][move]), before))
    costs = np.empty(blocked.shape, np.uint16)
    order = fill_costs(blocked, closed, weights, *goal, costs)
    assert np.array_equal(costs, expected)
    assert costs.flat[order].tolist() == sorted(expected[expected < UNREACHABLE])


def test_two_aisles_get_opposite_directions_and_more_firmly_in_a_denser_crowd():
    graphs = derive_guidance(two_rooms(), np.zeros((10, 24), np.uint8)).astype(int)
    rightwards = graphs[:, [3, 6], 12, LEFT] - graphs[:, [3, 6], 12, RIGHT]  # (levels, aisles)
    assert (rightwards.prod(axis=1) < 0).all()
    assert (abs(rightwards[-1]) > abs(rightwards[0])).all()


def test_traffic_keeps_to_the_right_all_along_a_winding_corridor():
    blocked = np.zeros((14, 16), bool)
    blocked[2::6, :-2] = blocked[5::6, 2:] = True
    weights = derive_guidance(blocked, np.zeros(blocked.shape, np.uint8))[-1, 3:11, 4:12].astype(int)
    rightwards = weights[..., LEFT] - weights[..., RIGHT]
    assert (rightwards[0::3] < 0).all() and (rightwards[1::3] > 0).all()


def test_lanes_raise_the_throughput_of_a_crowd():
    case, model = draw_scenario("case", two_rooms(), 40, np.random.default_rng(0)), Model.load("default")
    with_lanes, without = (
        run_lifelong(case, model, Settings(guidance=guided), 200, uav=False, watch=lambda _: None).tally.goals
        for guided in (True, False)
    )
    assert with_lanes > 1.05 * without


@pytest.mark.parametrize(
    ("robots", "settings", "guided"), [(2, {}, 0), (50, {}, 1), (50, {"prior_map": False}, 0)]
)
def test_only_a_crowd_that_has_a_map_follows_lanes(robots, settings, guided):
    case = draw_scenario("case", two_rooms(), robots, np.random.default_rng(0))
    fleet, cells = LockstepFleet([case], Model.load("default"), Settings(**settings)), case.starts
    for step in range(5):
        cells = cells + MOVES[fleet.step(step, cells)]
    assert ((fleet.planner.beliefs.maps.guided_by > 0) == guided).all()


def guided_beliefs(blocked, **options):
    beliefs = Beliefs(np.array([(0, 0)]), blocked[None], prior_map=True, guided=True, **options)
    beliefs.guide(np.array([0]), np.array([len(CROWDS)]), np.array([(0, 5)]))
    return beliefs


def test_progress_is_counted_from_where_a_robot_is_when_its_guidance_changes():
    maps = guided_beliefs(two_rooms()).maps
    assert 5 < maps.nearest[0] == maps.cost_to_go[0, 0, 5] < 50


def test_the_lanes_are_those_of_the_prior_map_whenever_they_are_derived():
    beliefs = Beliefs(np.array([(0, 0)]), two_rooms()[None], prior_map=True, guided=True)
    beliefs.doubt_walls(two_rooms())
    beliefs.prepare_guidance()
    assert np.array_equal(beliefs.maps.graphs[1:], guided_beliefs(two_rooms()).maps.graphs[1:])


def test_a_way_too_dear_for_16_bits_is_counted_in_plain_steps():
    dearest = np.full((len(CROWDS), 1, 600, 5), MAX_WEIGHT, np.uint8)
    maps = guided_beliefs(np.zeros((1, 600), bool), guidance=lambda _: dearest).maps
    assert maps.guided_by[0] == 0 and maps.cost_to_go[0, 0].tolist() == list(range(600))


def test_a_map_past_the_limit_has_no_lanes(monkeypatch):
    assert guided_beliefs(two_rooms()).maps.guided_by[0]
    monkeypatch.setattr(guidance, "MAX_GUIDED_CELLS", 100)
    assert np.array_equal(guided_beliefs(two_rooms()).maps.cost_to_go[0], distances_to(two_rooms(), (0, 0)))
