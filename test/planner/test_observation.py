import heapq

import numpy as np
import pytest

from gnn_planner.planner import lookahead
from gnn_planner.planner.beacon import ROUTE_MOVES, move_at
from gnn_planner.planner.belief import Beliefs
from gnn_planner.planner.inbox import Inbox, link_neighbours
from gnn_planner.planner.observer import Observer
from gnn_planner.planner.paper_view import observe_paper
from gnn_planner.simulation.batch.stack import Stack
from gnn_planner.world.grid import MOVES, distances_to
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.sensing import sense


def route_cells(start, route):
    return start + np.cumsum([MOVES[move_at(route, step)] for step in range(ROUTE_MOVES)], axis=0)


@pytest.mark.parametrize("r_comm", [2.0, 3.5, 5.0])
def test_links_are_everyone_in_range_nearest_first_in_any_order_of_arrival(r_comm):
    rng = np.random.default_rng(0)
    cells = draw_scenario("case", np.zeros((14, 14), bool), 60, rng).starts
    for cell, links in zip(cells, link_neighbours(cells, cells, r_comm), strict=True):
        distances, linked = np.hypot(*(cells - cell).T), links[links >= 0]
        assert set(linked) == set(np.flatnonzero((distances > 0) & (distances <= r_comm)))
        assert (np.diff(distances[linked]) > -1e-9).all()
        order = rng.permutation(len(cells))
        inbox = Inbox.for_robot(cell, r_comm, order, cells[order], np.zeros((len(cells), 1), np.uint8))
        assert inbox.ids[inbox.links[0, : len(linked)]].tolist() == linked.tolist()


def test_the_lookahead_finds_the_cheapest_way_through_penalties():
    rng, workspace = np.random.default_rng(0), lookahead.new_workspace()
    for _ in range(100):
        case = draw_scenario("case", random_map(5, 5, 0.2, rng), 1, rng)
        terrain = np.where(case.blocked, 255, rng.integers(0, 6, (5, 5))).astype(np.uint8)
        start, goal = tuple(case.starts[0].tolist()), tuple(case.goals[0].tolist())
        cost_to_go = distances_to(case.blocked, goal)
        if cost_to_go[start] > 10:
            continue
        costs, queue = {}, [(0, start)]
        while goal not in costs:
            cost, cell = heapq.heappop(queue)
            if costs.setdefault(cell, cost) == cost:
                for onward in map(tuple, (cell + MOVES[1:]).tolist()):
                    if min(onward) >= 0 and max(onward) < 5 and not case.blocked[onward]:
                        heapq.heappush(queue, (cost + 1 + int(terrain[onward]), onward))
        outlook = lookahead.Outlook(
            terrain,
            case.closed,
            cost_to_go,
            *start,
            0,
            lookahead.new_traffic(),
            1,
            np.empty((0, 0, 5), np.uint8),
        )
        extra, route = lookahead.cheapest_way(outlook, lookahead.ANY_MOVE, 0, lookahead.MAX_EXTRA, workspace)
        assert extra == lookahead.STEP * (costs[goal] - int(cost_to_go[start]))
        assert tuple(route_cells(start, route)[-1]) == goal


def test_a_route_goes_round_a_parked_robot_once_it_is_heard_and_only_near_robots_wake(ascii_scenario):
    scenario = ascii_scenario("A.B...C .####.. .......", "..ba..c .####.. .......")
    stack, cells = Stack([scenario], 9, 5.0), scenario.starts
    observer = Observer("routes", Beliefs(stack.goals, stack.robot_maps(), prior_map=True))
    scans, links = stack.perceive(cells)
    through = []
    for _ in range(10):
        beacons = observer.announce(cells, scans)
        through.append([0, 2] in route_cells(cells[0], beacons["routes"][0, 0]).tolist())
        assert observer.listen(cells, Inbox(stack.ids, cells, beacons, links)).tolist() == [0, 1]
    assert through[0] and not through[-1]


@pytest.mark.parametrize(("goal", "pixel"), [((12, 7), (7, 2)), ((10, 30), (5, 10)), ((0, 14), (0, 7))])
def test_the_papers_view_projects_a_far_goal_onto_the_ring(goal, pixel):
    blocked, cells = np.zeros((31, 31), bool), np.array([(10, 10), (9, 12)], np.int32)
    blocked[14, 10] = True
    goals = np.array([goal, (0, 0)], np.int32)
    image = observe_paper(cells, goals, sense(blocked, cells, cells, 9))[0].reshape(3, 11, 11)
    assert np.argwhere(image).tolist() == [[0, 9, 5], [1, 4, 7], [1, 5, 5], [2, *pixel]]
