import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gnn_planner.simulation.grid.grid_world import GridWorld
from gnn_planner.world.grid import DOWN, LEFT, RIGHT, UP, WAIT
from gnn_planner.world.scenario import Scenario
from gnn_planner.world.sensing import FREE, ROBOT, WALL
from gnn_planner.world.validator import find_violations


def make_world(max_steps=None):
    """Two robots side by side in the top row, above a wall, and one far away."""
    blocked = np.zeros((3, 9), bool)
    blocked[1, 0] = True
    scenario = Scenario("test", blocked, [(0, 0), (0, 1), (2, 8)], [(0, 1), (0, 2), (2, 8)])
    return GridWorld(scenario, scan_reach=1, max_steps=max_steps)


def test_a_robot_gets_its_cell_and_only_what_is_within_reach():
    (seen,) = make_world().observe([0])
    assert (seen.cell, seen.step) == ((0, 0), 0)
    assert seen.scan.tolist() == [[WALL, WALL, WALL], [WALL, ROBOT, ROBOT], [WALL, WALL, FREE]]


def test_a_follower_is_shown_the_vacated_cell_and_the_run_ends_with_all_home():
    world = make_world()
    assert world.execute(1, 0, RIGHT) == [0]
    assert world.observe([0])[0].scan[1, 2] == FREE
    world.execute(0, 0, RIGHT)
    assert world.waiting
    world.execute(2, 0, WAIT)
    assert not world.waiting
    world.end_step()
    assert (world.all_home, world.home, world.collisions, world.missed_moves) == (True, 3, 0, 0)


def test_collisions_are_counted_and_not_prevented():
    for move, cell in ((RIGHT, [0, 1]), (DOWN, [1, 0])):
        world = make_world()
        world.execute(0, 0, move)
        world.end_step()
        assert world.collisions == 1
        assert world.paths[-1, 0].tolist() == cell


def test_driving_off_the_map_is_a_collision():
    world = make_world()
    world.execute(0, 0, UP)
    assert world.collisions == 1


def test_expired_and_repeated_commands_are_dropped():
    world = make_world()
    world.end_step()
    for step, move in ((0, DOWN), (2, DOWN), (1, RIGHT), (1, RIGHT)):
        world.execute(1, step, move)
    world.end_step()
    assert world.paths[:, 1].tolist() == [[0, 1], [0, 1], [0, 2]]


def test_an_absent_robot_is_waited_for_once_and_again_after_it_speaks():
    world = make_world(max_steps=2)
    for step in range(2):
        world.execute(0, step, WAIT)
        world.execute(1, step, WAIT)
        assert world.waiting == (step == 0)
        if step == 1:
            world.execute(2, 0, LEFT)
            assert world.waiting
        world.end_step()
    assert (world.out_of_steps, world.missed_moves) == (True, 2)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 4)), max_size=4), max_size=8))
def test_whatever_the_validator_finds_was_counted(steps):
    world = make_world()
    for step, commands in enumerate(steps):
        for robot, move in commands:
            world.execute(robot, step, move)
        world.end_step()
    assert world.collisions or not find_violations(world.scenario, world.paths)


def test_a_pause_uses_no_step_but_an_idle_fleet_that_moves_does():
    world = make_world(max_steps=1)
    world.end_step(idle=True)
    assert (world.step, world.steps, world.paused, world.out_of_steps, len(world.paths)) == (
        1,
        0,
        True,
        False,
        1,
    )
    world.execute(1, 1, RIGHT)
    world.end_step(idle=True)
    assert (world.step, world.steps, world.paused, world.out_of_steps) == (2, 1, False, True)


def test_home_goes_by_the_current_goals():
    world = make_world()
    world.end_step()
    for robot, goal in ((0, (0, 0)), (1, (0, 1)), (2, (2, 8))):
        world.set_goal(robot, goal)
    assert world.all_home
    assert world.goal_changes == [(1, 0, (0, 0)), (1, 1, (0, 1))]
    assert world.scenario.goals[0].tolist() == [0, 1]
