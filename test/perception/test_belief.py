import numpy as np

from gnn_planner.perception.belief import Beliefs
from gnn_planner.world.grid import UNREACHABLE
from gnn_planner.world.sensing import FREE, UNSEEN, WALL, sense

RING = "A.....a .#####. ......."


def look(beliefs, blocked, cell, marks=()):
    cells = np.array([cell], np.int32)
    scans = sense(blocked, cells, cells, 5)
    for (row, col), mark in marks:
        scans[0, row - cell[0] + 2, col - cell[1] + 2] = mark
    beliefs.absorb(cells, scans)
    return beliefs.cost_to_go[0][cell]


def test_without_a_map_unseen_cells_count_as_free(ascii_scenario):
    scenario = ascii_scenario("A...#.a ....#.. .......")
    beliefs = Beliefs(scenario.goals, scenario.blocked[None], prior_map=False)
    assert look(beliefs, scenario.blocked, (0, 0)) == 6
    assert look(beliefs, scenario.blocked, (0, 2)) == 8


def test_a_sensed_wall_stays_until_it_is_seen_gone_and_a_mapped_one_for_good(ascii_scenario):
    scenario = ascii_scenario(RING)
    beliefs = Beliefs(scenario.goals, scenario.blocked[None], prior_map=True)
    assert look(beliefs, scenario.blocked, (0, 0), [((0, 2), WALL)]) == 10
    assert look(beliefs, scenario.blocked, (0, 0), [((0, 2), UNSEEN), ((1, 1), FREE), ((1, 2), FREE)]) == 10
    assert beliefs.cost_to_go[0, 1, 1] == UNREACHABLE
    assert look(beliefs, scenario.blocked, (0, 0)) == 6


def test_only_walls_in_view_can_cut_a_robot_off(ascii_scenario):
    scenario = ascii_scenario(RING)
    beliefs = Beliefs(scenario.goals, scenario.blocked[None], prior_map=True)
    assert look(beliefs, scenario.blocked, (0, 0), [((0, 1), WALL), ((2, 1), WALL)]) == UNREACHABLE
    assert look(beliefs, scenario.blocked, (2, 4), [((2, 5), WALL)]) == 12
