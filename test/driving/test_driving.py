"""One robot's motion, on the simulated floor."""

import math

import numpy as np
import pytest
from fleets import HALL, Fleet, places_in

from gnn_planner.driving.base import Base
from gnn_planner.driving.driver import CONTROL_PERIOD
from gnn_planner.fleet.fleet_file import read_fleet
from gnn_planner.resources import share_path
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.simulation.floor.obstacles import Box, Disc
from gnn_planner.simulation.floor.setup import differential_base
from gnn_planner.world.frame import Pose, wrap_angle
from gnn_planner.world.goal import Goal

QUICK = differential_base(0.5, 0.11)


def under_way(x=1.2, **options):
    fleet = Fleet(HALL, [(1, 0)], [(1, 6)], **options)
    assert fleet.run(30, lambda: fleet.pose.x > x) and fleet.speed > 0.05
    return fleet


def cruising(fleet):
    """The speeds between the first and the last 0.4 m."""
    speeds = fleet.speeds()
    along = np.cumsum(speeds) * CONTROL_PERIOD
    return speeds[(along > 0.4) & (along < along[-1] - 0.4)]


def commands_until_home(fleet, seconds):
    commands = []
    assert fleet.run(seconds, lambda: commands.append(fleet.floor.commands[0].copy()) or fleet.is_home(0))
    return np.array(commands)


@pytest.mark.parametrize("base", [Base(), QUICK], ids=["burger", "quick"])
def test_it_drives_a_straight_line_at_its_own_speed_and_keeps_to_its_limits(base):
    fleet = Fleet("." * 12, [(0, 0)], [(0, 11)], base=base)
    speeds = commands_until_home(fleet, 6.6 / base.max_speed + 4)[:, 0]
    assert cruising(fleet).min() > 0.8 * base.max_speed and speeds.max() <= base.max_speed + 1e-9
    assert np.diff(speeds).max() <= base.acceleration * CONTROL_PERIOD + 1e-6


@pytest.mark.parametrize(
    ("walls", "goal"),
    [("..... ####. ####. ####.", (3, 4)), ("..### #..## ##..# ###..", (3, 4))],
    ids=["corner", "staircase"],
)
def test_it_drives_round_corners_without_stopping(walls, goal):
    fleet = Fleet(walls, [(0, 0)], [goal], base=QUICK).get_home(20)
    assert cruising(fleet).min() > 0.2 * QUICK.max_speed


@pytest.mark.parametrize("drive", ["differential", "holonomic"])
@pytest.mark.parametrize("goal", [Goal(2.33, 1.12, 2.5), Goal(0.42, 0.8, -1.0)], ids=["far", "in its cell"])
def test_it_ends_at_the_goals_exact_position_and_heading(goal, drive):
    fleet = Fleet(HALL, [(1, 0)], [goal], base=Base(drive=drive)).get_home(25)
    assert fleet.states_after(2) == ["arrived"] and fleet.speed == 0
    assert fleet.goal_miss(0) <= fleet.site.goal_tolerance
    assert abs(wrap_angle(fleet.pose.yaw - goal.yaw)) <= fleet.site.yaw_tolerance


def test_a_goal_with_no_heading_is_not_turned_at():
    fleet = Fleet(HALL, [(1, 4)], [Goal(0.8, 0.9)], offsets=[Pose(yaw=math.pi)]).get_home(20)
    assert fleet.goal_miss(0) <= fleet.site.goal_tolerance
    assert abs(wrap_angle(fleet.pose.yaw - math.pi)) < 0.5


def test_300_ms_of_latency_cost_little_time_and_cause_no_swinging():
    def drive(latency):
        walls, goal = "..... ####. ####. ####.", Goal(2.7, 0.3, 0.0)
        fleet = Fleet(walls, [(0, 0)], [goal], base=QUICK, faults=Faults(latency=latency)).get_home(40)
        assert fleet.goal_miss(0) <= fleet.site.goal_tolerance
        return fleet.now, abs(np.diff(np.array(fleet.trails)[:, 0, 2])).sum()

    (prompt, _), (late, turned) = drive(0.0), drive(0.3)
    assert late < 1.3 * prompt + 1 and turned < 1.75 * math.pi  # two right angles are needed


@pytest.mark.parametrize(
    "base", [Base(), read_fleet(share_path("config", "fleet", "turtlebot3.yaml")).robots[0].base]
)
def test_no_wheel_of_a_burger_is_asked_for_more_than_its_motor_takes(base):
    options = {"offsets": [Pose(0.05, 0.1, 2.0)], "faults": Faults(pose_error=0.02)}
    commands = abs(commands_until_home(Fleet(HALL, [(0, 0)], [(2, 4)], base=base, **options), 60))
    assert 0.19 < (commands[:, 0] + 0.08 * commands[:, 2]).max() <= 0.2 + 1e-9


@pytest.mark.parametrize("x", [0.9, 1.2], ids=["in a cell", "between two cells"])
@pytest.mark.parametrize("cause", ["pose", "scan", "stop"])
def test_it_stops_and_later_goes_on(cause, x):
    fleet = under_way(x)
    silent = {"pose": fleet.processes.silent_odometry, "scan": fleet.processes.silent_lidars}.get(
        cause, set()
    )
    silent.add(0)
    fleet.robot.held = cause == "stop"
    fleet.run(0.1 if cause == "stop" else 0.7)
    assert not fleet.floor.commands.any()
    fleet.run(0.3)
    where = fleet.pose
    fleet.run(5)
    assert fleet.pose == where
    assert fleet.robot.status == (("stopped", "") if cause == "stop" else ("stuck", f"no fresh {cause}"))
    silent.clear()
    fleet.robot.held = False
    fleet.get_home(25)


@pytest.mark.parametrize("x", [1.0, 1.06, 1.15])
def test_it_stops_for_an_obstacle_that_appears_and_goes_round(x):
    fleet = under_way(x)
    fleet.floor.boxes.append(Box(1.7, 0.9, 0.6))  # across two cells, with its face just ahead of the robot
    assert fleet.get_home(50).floor.contacts.least_gap > 0.01


def test_it_names_an_obstacle_and_its_place_and_goes_on_when_that_vanishes():
    fleet = Fleet(".....", [(0, 0)], [(0, 4)], origin=(10, -5, math.pi / 2))
    fleet.floor.boxes.append(box := Box(*fleet.frame.centre((0, 2))[:2], 0.6))
    assert fleet.states_after(40) == ["stuck"] and fleet.longest_stall < 15
    reason = fleet.robot.status.reason
    assert "obstacle" in reason and math.dist(places_in(reason)[0], box[:2]) < 0.45
    fleet.floor.boxes.clear()
    fleet.get_home(30)


@pytest.mark.parametrize("y", [0.3, 0.45])
def test_a_chair_leg_in_the_other_lane_does_not_shut_a_corridor(y):
    fleet = Fleet("........ ........", [(0, 0)], [(0, 7)], base=QUICK)
    fleet.floor.posts.append(Disc(2.4, y, 0.02))
    assert cruising(fleet.get_home(15)).min() > 0.1


def test_an_obstacle_that_stood_in_a_door_does_not_reroute_later_trips():
    fleet = Fleet("....... ...#... ...#... ...#... .......", [(0, 1)], [(0, 5)], base=QUICK)
    fleet.floor.boxes.append(Box(*fleet.frame.centre((0, 3))[:2], 0.5))
    assert fleet.get_home(60).travelled[0] > 5
    fleet.floor.boxes.clear()
    before = fleet.travelled[0]
    fleet.set_goal(0, fleet.goal_in((0, 1)))
    assert fleet.get_home(20).travelled[0] - before < 2.7


def test_a_pose_that_freezes_stops_the_robot_until_it_follows_again():
    fleet = under_way(1.4)
    robot, last = fleet.robot, fleet.pose
    robot.track = lambda pose, time, track=robot.track: track(last, time)
    assert fleet.states_after(10) == ["stuck"] and "does not follow" in robot.status.reason
    assert fleet.pose.x - last.x < 0.3
    del robot.track
    fleet.get_home(30)


def test_a_base_that_ignores_commands_is_reported():
    fleet = Fleet(HALL, [(1, 0)], [(1, 6)])
    fleet.floor.motors.limits[0, 2:4] = 0  # its accelerations
    assert fleet.states_after(5) == ["stuck"] and "base" in fleet.robot.status.reason


def test_poses_that_queued_up_behind_a_frozen_node_are_not_taken_for_a_frozen_pose():
    fleet = under_way(1.4)
    fleet.outages.freeze(0, 3.0)
    for _ in range(29):
        fleet.run(CONTROL_PERIOD)
        fleet.robot.track(fleet.pose, fleet.processes.running[0].clock(fleet.now))
    assert fleet.speed == 0  # by the watchdog
    assert not fleet.run(3, lambda: "does not follow" in fleet.robot.status.reason)
    fleet.get_home(25)


def test_a_robot_that_is_carried_during_a_stop_drives_back():
    fleet = Fleet(HALL, [(1, 0)], [(1, 0)]).get_home(3)
    fleet.robot.held = True
    fleet.run(1)
    fleet.floor.put_down(0, fleet.frame.centre((1, 4)))
    assert fleet.states_after(1) == ["stopped"]
    fleet.robot.held = False
    assert fleet.get_home(25).travelled[0] == pytest.approx(2.4, abs=0.2)


def test_a_robot_that_is_moved_by_hand_stops_and_rejoins():
    fleet = under_way()
    fleet.floor.put_down(0, Pose(0.45, 1.62, 2.0))
    fleet.run(CONTROL_PERIOD)
    assert not fleet.floor.commands.any()
    fleet.get_home(40)


def test_a_robot_whose_pose_is_off_the_map_says_where():
    fleet = under_way()
    fleet.robot.fix(Pose(20.0, 0.0), None)
    assert fleet.states_after(3) == ["stuck"] and fleet.speed == 0
    reason = fleet.robot.status.reason
    assert "off the map" in reason and math.dist(places_in(reason)[0], (fleet.pose.x + 20, 0.9)) < 0.05
