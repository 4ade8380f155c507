import numpy as np
import pytest

from gnn_planner.planner.belief import Beliefs
from gnn_planner.world.grid import UNREACHABLE
from gnn_planner.world.sensing import FREE, UNSEEN, WALL, sense

RING = "A.....a .#####. ......."


def look(beliefs, blocked, cell, marks=()):
    cells = np.array([cell], np.int32)
    scans = sense(blocked, cells, cells, 5)
    for (row, col), mark in marks:
        scans[0, row - cell[0] + 2, col - cell[1] + 2] = mark
    beliefs.absorb(cells, scans)
    return beliefs.maps.cost_to_go[0][cell]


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
    assert beliefs.maps.cost_to_go[0, 1, 1] == UNREACHABLE
    assert look(beliefs, scenario.blocked, (0, 0)) == 6


def test_only_walls_in_view_can_cut_a_robot_off(ascii_scenario):
    scenario = ascii_scenario(RING)
    beliefs = Beliefs(scenario.goals, scenario.blocked[None], prior_map=True)
    assert look(beliefs, scenario.blocked, (0, 0), [((0, 1), WALL), ((2, 1), WALL)]) == UNREACHABLE
    assert look(beliefs, scenario.blocked, (2, 4), [((2, 5), WALL)]) == 12


def overhead(scenario, walls=(), free=()):
    cells = scenario.blocked.astype(np.uint8)
    for marks, value in ((walls, WALL), (free, FREE)):
        for cell in marks:
            cells[cell] = value
    return cells


LONG_RING = "A.........a .#########. ..........."


def mapless(scenario):
    return Beliefs(scenario.goals, scenario.blocked[None], prior_map=False)


def test_overhead_walls_come_and_go_beyond_a_robots_sight(ascii_scenario):
    scenario = ascii_scenario(LONG_RING)
    beliefs = mapless(scenario)
    beliefs.set_overhead(overhead(scenario, walls=[(0, 6)]))
    assert look(beliefs, scenario.blocked, (0, 0)) == 14
    assert beliefs.maps.nearest[0] == 14
    beliefs.set_overhead(overhead(scenario))
    assert look(beliefs, scenario.blocked, (0, 0)) == 10


def test_what_a_robot_sensed_outranks_the_overhead_map_until_that_shows_a_change(ascii_scenario):
    scenario = ascii_scenario(LONG_RING)
    beliefs = mapless(scenario)
    wrong = overhead(scenario, walls=[(0, 6)], free=[(1, 6)])
    beliefs.set_overhead(np.full_like(wrong, UNSEEN))
    look(beliefs, scenario.blocked, (0, 5))
    beliefs.set_overhead(wrong)
    assert look(beliefs, scenario.blocked, (0, 0)) == 10
    assert beliefs.maps.cost_to_go[0, 1, 6] == UNREACHABLE
    beliefs.set_overhead(overhead(scenario, walls=[(0, 5)]))  # a box is put down
    assert look(beliefs, scenario.blocked, (0, 0)) == 14
    assert look(beliefs, scenario.blocked, (0, 3)) == 7


def test_a_wrong_overhead_wall_never_cuts_a_robot_off(ascii_scenario):
    scenario = ascii_scenario(LONG_RING)
    for walls in ([(0, 10)], [(0, 6), (2, 6)], [(0, 6), (0, 7), (2, 6), (2, 7)]):
        beliefs = mapless(scenario)
        beliefs.set_overhead(overhead(scenario, walls=walls))
        assert look(beliefs, scenario.blocked, (0, 0)) == 10
        assert beliefs.maps.terrain[0, 0, 10] == 0


def test_the_rest_of_the_overhead_map_outlives_a_doubt(ascii_scenario):
    scenario = ascii_scenario("A.........a .##########  ...........")
    beliefs = mapless(scenario)
    beliefs.set_overhead(overhead(scenario, walls=[(0, 4), (2, 8)]))
    assert look(beliefs, scenario.blocked, (0, 0)) == 10
    assert beliefs.maps.cost_to_go[0, 2, 8] == beliefs.maps.cost_to_go[0, 1, 10] == UNREACHABLE


def test_nobody_else_can_write_the_maps(ascii_scenario):
    beliefs = mapless(ascii_scenario(RING))
    beliefs.keep(np.array([True]))
    for array in beliefs.maps:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
