import numpy as np
import pytest

import gnn_planner as gp
from gnn_planner.world.scenario import draw_scenario


def run(planner, cells, steps):
    """The last cells, and each robot's moves."""
    moved = np.zeros(len(cells), int)
    for _ in range(steps):
        moves = planner.step(cells)
        cells, moved = cells + gp.MOVES[moves], moved + (moves > 0)
    return cells, moved


@pytest.mark.parametrize("model", ["default", "greedy"])
@pytest.mark.parametrize("rival", [(2, 2), (0, 1), (0, 5)])
def test_the_robot_on_the_goal_stays_and_the_other_goes_in_after_it(ascii_scenario, model, rival):
    walls = ascii_scenario("A..... .####. .....a").blocked
    scenario = gp.make_scenario(walls, [(0, 0), rival], [(0, 0), rival])
    planner = gp.FleetPlanner(scenario, gp.Settings(model=model))
    planner.set_goal(1, (0, 0))
    cells, moved = run(planner, scenario.starts, 40)
    assert moved[0] == 0 and moved[1] <= 4 and cells[1].sum() <= 2
    planner.set_goal(0, (2, 5))
    assert run(planner, cells, 40)[0].tolist() == [[2, 5], [0, 0]]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(("robots", "sharing"), [(2, 2), (8, 3), (10, 10)])
def test_robots_sent_to_one_cell_come_to_rest_with_one_on_it(robots, sharing, seed):
    rng = np.random.default_rng(seed)
    walls = np.zeros((8, 8), bool)
    walls[1::2, 1:-1] = rng.random((4, 6)) < 0.7  # aisles, all connected
    scenario = draw_scenario("aisles", walls, robots, rng)
    planner = gp.FleetPlanner(scenario)
    for robot in range(sharing):
        planner.set_goal(robot, scenario.goals[0])
    cells, _ = run(planner, scenario.starts, 120)
    assert not run(planner, cells, 10)[1].any()
    assert (cells[:sharing] == scenario.goals[0]).all(axis=1).any()
    assert (cells[sharing:] == scenario.goals[sharing:]).all()
