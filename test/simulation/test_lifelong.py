from itertools import pairwise

import numpy as np

from gnn_planner.simulation.lifelong import Dispatcher, Tally

ROOMS = """
A..#B.#C
..a#.b##
"""


def rooms(ascii_scenario):
    return ascii_scenario(ROOMS, ROOMS.replace("C", "c"))


def draw_goals(dispatcher, robot, count):
    """Carry one robot from goal to goal, while the others stay away from theirs."""
    goals = []
    for step in range(1, count + 1):
        cells = np.full_like(dispatcher.goals, -1)
        cells[robot] = dispatcher.goals[robot]
        assert dispatcher.dispatch(step, cells) == [robot]
        goals.append(tuple(dispatcher.goals[robot].tolist()))
    return goals


def test_goals_cover_the_robots_own_region_and_never_repeat_at_once(ascii_scenario):
    goals = draw_goals(Dispatcher(rooms(ascii_scenario), 0), 1, 60)
    assert set(goals) == {(0, 4), (0, 5), (1, 4), (1, 5)}
    assert all(goal != following for goal, following in pairwise(goals))


def test_a_robots_goals_depend_on_the_seed_and_not_on_the_others(ascii_scenario):
    alone, second, reseeded = (Dispatcher(rooms(ascii_scenario), seed) for seed in (3, 3, 4))
    draw_goals(second, 1, 5)
    assert draw_goals(alone, 0, 20) == draw_goals(second, 0, 20) != draw_goals(reseeded, 0, 20)


def test_a_robot_walled_into_one_cell_reaches_nothing(ascii_scenario):
    scenario = rooms(ascii_scenario)
    dispatcher = Dispatcher(scenario, 0)
    assert dispatcher.dispatch(7, scenario.goals) == [0, 1]
    assert dispatcher.tally(9) == Tally(steps=9, goals=2, longest_gap=9)


def test_the_gap_counts_from_the_start_between_goals_and_to_the_end(ascii_scenario):
    dispatcher = Dispatcher(ascii_scenario("A...", "a..."), 0)
    gaps = []
    for step in (0, 3, 10, 12):
        dispatcher.dispatch(step, dispatcher.goals.copy())
        gaps.append(dispatcher.tally(step).longest_gap)
    assert gaps == [0, 3, 7, 7]
    assert dispatcher.tally(30) == Tally(30, 3, 18) and dispatcher.tally(30).throughput == 0.1
