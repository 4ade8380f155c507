import math

import pytest

from gnn_planner.simulation.grid.goal_delivery import GoalDelivery
from gnn_planner.simulation.grid.grid_run import GridRun
from gnn_planner.simulation.grid.grid_world import GridWorld
from gnn_planner.world.grid import RIGHT, WAIT


class Host:
    def __init__(self, scenario, *, lifelong=False, stay=False):
        self.scans, self.goals, self.stopped = [], [], False
        self.world = GridWorld(scenario, scan_reach=1, max_steps=math.inf if stay else 9)
        delivery = GoalDelivery(self.world, 0, 60.0) if lifelong else None
        self.run = GridRun(self.world, self, delivery, step_time=0.0, move_timeout=60.0, stay=stay)
        self.run.poll(0.0)

    def send_scan(self, robot, seen):
        self.scans.append((robot, seen.step))

    def send_goal(self, robot, goal):
        self.goals.append((robot, goal))

    def send_poses(self):
        pass

    def is_stopped(self):
        return self.stopped

    def step(self, *moves):
        for robot, move in enumerate(moves):
            self.run.execute(robot, self.world.step, move)
        self.run.poll(0.0)


@pytest.fixture
def pair(ascii_scenario):
    return ascii_scenario("Aa. Bb.")


def test_a_silent_robot_is_scanned_again_and_then_left_behind(pair):
    host = Host(pair)
    host.step(RIGHT)
    host.scans.clear()
    host.run.poll(1.0)
    assert (host.scans, host.world.steps) == ([(1, 0)], 0)
    host.run.poll(60.0)
    assert (host.world.steps, host.run.timeouts, host.world.progress) == (1, 1, "1 of 2 home")


def test_the_run_ends_with_all_home(pair):
    host = Host(pair)
    host.step(RIGHT, RIGHT)
    assert host.run.ended_at == 0.0 and not host.run.disturbed
    assert host.run.result("1 s") == ("2 of 2 robots home after 1 steps (1 s): cost 2, 0 collisions", True)


def test_a_world_that_stays_rests_until_a_goal_comes_and_a_stop_costs_no_step(pair):
    host = Host(pair, stay=True)
    host.step(RIGHT, RIGHT)
    host.step(WAIT, WAIT)
    assert not host.run.in_step
    host.run.hear_goal(0, (0, 2))
    host.run.poll(0.0)
    assert host.run.in_step and host.run.disturbed
    host.stopped = True
    host.step(WAIT, WAIT)
    assert (host.world.steps, host.run.in_step) == (1, False)


def test_a_lifelong_step_waits_until_the_new_goal_is_taken(pair):
    host = Host(pair, lifelong=True)
    host.step(RIGHT, WAIT)
    host.run.poll(1.0)
    assert len(host.goals) == 2 and not host.run.in_step
    host.run.hear_goal(*host.goals[0])
    host.run.poll(1.0)
    assert host.run.in_step and not host.run.disturbed
