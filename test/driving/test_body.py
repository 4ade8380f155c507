import math
import random

import numpy as np
import pytest
from arena import Arena, walls_of

from gnn_planner.driving.base import Base
from gnn_planner.driving.follower import fleet_timing
from gnn_planner.driving.lanes import Lanes
from gnn_planner.driving.pose_filter import PoseFilter, Velocity
from gnn_planner.driving.stamps import StampClock
from gnn_planner.errors import InputError
from gnn_planner.fleet.fleet_file import read_fleet
from gnn_planner.resources import share_path
from gnn_planner.traffic.signals import Move
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.grid import RIGHT
from gnn_planner.world.gridding import FineMap
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.sensing import UNSEEN

HALL = walls_of("....... ....... .......")


def under_way(blocked=HALL, past=0.3, **options):
    """One robot, `past` metres beyond the centre of the second cell of its row."""
    arena = Arena(blocked, [(1, 0)], [(1, 6)], **options)
    arena.run(30, lambda: arena.poses[0].x > 0.9 + past)
    assert arena.velocities[0].x > 0.05
    return arena


def test_a_robot_does_not_stop_in_a_straight_line_and_keeps_to_its_limits():
    arena, speeds = under_way(), []
    while arena.poses[0].x < 3.6 and arena.now < 40:
        arena.run(0.01)
        speeds.append(arena.velocities[0].x)
    assert min(speeds) > 0.05 and max(speeds) <= arena.base.max_speed
    assert abs(np.diff(speeds)).max() <= arena.base.acceleration * 0.05 + 1e-9
    assert arena.finish(5) == ["arrived"]


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, {"prior_map": False, "origin": (3, -2, 1.0)}),
        (1, {"noise": 0.03, "base": Base(lidar_x=-0.032, lidar_yaw=math.pi)}),
        (2, {"noise": 0.02, "base": Base(drive="holonomic"), "size": 0.5}),
    ],
)
@pytest.mark.slow
def test_off_centre_robots_get_home_inside_their_cells(seed, options):
    rng = np.random.default_rng(seed)
    case = draw_scenario("case", rng.random((5, 5)) < 0.2, 4, rng)
    arena = Arena(case.blocked, case.starts.tolist(), case.goals.tolist(), seed=seed, **options)
    arena.poses = [pose.compose(Pose(*rng.uniform(-0.1, 0.1, 2), rng.uniform(-3, 3))) for pose in arena.poses]
    assert set(arena.finish(150)) == {"arrived"}
    assert arena.least_gap > 0.02
    assert arena.worst_overhang < 0.01


@pytest.mark.parametrize(
    "base", [Base(), read_fleet(share_path("config", "fleet", "turtlebot3.yaml")).robots[0].base]
)
def test_no_wheel_of_a_burger_is_asked_for_more_than_its_motor_takes(base):
    arena, fastest = Arena(HALL, [(0, 0)], [(2, 4)], base=base, noise=0.02), 0.0
    arena.poses[0] = arena.poses[0].compose(Pose(0.05, 0.1, 2.0))
    while arena.run(0.01) != ["arrived"]:
        fastest = max(fastest, abs(arena.velocities[0].x) + 0.08 * abs(arena.velocities[0].yaw))
        assert arena.now < 60
    assert 0.19 < fastest <= 0.2 + 1e-9


@pytest.mark.parametrize("past", [0.16, 0.3], ids=["before it shows", "between two cells"])
@pytest.mark.parametrize("cause", ["pose", "scan", "stop"])
def test_it_stops_and_later_goes_on(cause, past):
    arena = under_way(past=past)
    arena.has_pose, arena.has_scan, arena.robots[0].held = cause != "pose", cause != "scan", cause == "stop"
    arena.run(0.01 if cause == "stop" else 0.7)
    assert arena.velocities[0] == Velocity()
    where = arena.poses[0]
    arena.run(5)
    assert arena.poses[0] == where
    assert arena.robots[0].status == (("stopped", "") if cause == "stop" else ("stuck", f"no fresh {cause}"))
    arena.has_pose, arena.has_scan, arena.robots[0].held = True, True, False
    assert arena.finish(40) == ["arrived"]


@pytest.mark.parametrize("past", [0.1, 0.16, 0.25])
def test_it_stops_for_an_obstacle_that_appears_and_goes_round(past):
    arena = under_way(past=past)
    arena.dropped = [(1.7, 0.9)]  # across two cells, with its face just ahead of the robot
    assert arena.finish(80) == ["arrived"]
    assert arena.least_gap > 0.01


def test_it_goes_on_when_an_obstacle_vanishes():
    arena = Arena(walls_of("....."), [(0, 0)], [(0, 4)])
    arena.blocked[0, 2] = True
    assert arena.run(60) == ["stuck"]
    arena.blocked[0, 2] = False
    assert arena.finish(30) == ["arrived"]


def test_it_goes_round_a_cell_that_it_cannot_see_into():
    arena = Arena(HALL, [(1, 0)], [(1, 6)])
    sense = arena.bodies[0].sense

    def with_a_blind_spot(*arguments):
        if seen := sense(*arguments):
            seen.scan[1 - seen.cell[0] + 5, 3 - seen.cell[1] + 5] = UNSEEN
        return seen

    arena.bodies[0].sense = with_a_blind_spot
    assert arena.finish(120) == ["arrived"]


@pytest.mark.parametrize("no_return", ["inf", "zero"])
def test_lost_rays_do_not_turn_walls_into_teammates(no_return):
    rooms = walls_of("..#.. ..... .#.#. .....")
    arena = Arena(rooms, [(0, 0), (3, 4)], [(3, 4), (0, 0)], base=Base(lidar_no_return=no_return))
    arena.spoil = lambda ranges: np.place(ranges, arena.range_noise.random(len(ranges)) < 0.1, 0.0)
    assert arena.finish(50) == ["arrived", "arrived"]


@pytest.mark.parametrize(("aside", "mapped"), [(0.2, True), (0.28, False)])
def test_a_post_beside_the_lane_is_not_taken_for_a_dead_robot(aside, mapped):
    arena = Arena(walls_of("....."), [(0, 0)], [(0, 4)])
    arena.posts = [(1.2, 0.3 + aside)]
    if mapped:
        floor = np.ones((12, 60), bool)
        floor[9:11, 23:25] = False
        arena.bodies[0]._fine_map = FineMap("floor", floor, 0.05, Pose())
    arena.blocked = np.zeros((3, 5), bool)  # the walls stand back, so that the post is clear of them
    arena.frame = GridFrame(3, 5, 0.6, Pose(0, -0.6))
    arena._measure = lambda *_: None
    assert arena.finish(30) == ["arrived"]


def test_a_pose_that_freezes_stops_the_robot_until_it_follows_again():
    arena = under_way(past=0.5)
    last = arena.poses[0]
    arena.tracked = lambda pose: last
    assert arena.run(10) == ["stuck"]
    assert "does not follow" in arena.robots[0].status.reason
    assert arena.poses[0].x - last.x < 0.19
    arena.tracked = lambda pose: pose
    assert arena.finish(40) == ["arrived"]


def test_poses_that_queued_up_behind_a_frozen_node_are_not_taken_for_a_frozen_pose():
    arena = under_way(past=0.5)
    for _ in range(60):
        arena.now += 0.05
        arena.bodies[0].locate(arena.poses[0], arena.now)
    arena.velocities[0] = Velocity()  # by the watchdog
    assert arena.finish(40) == ["arrived"]


def test_a_robot_that_is_carried_during_a_stop_claims_its_way_back():
    arena = Arena(HALL, [(1, 0)], [(1, 0)])
    arena.run(5)
    arena.robots[0].held = True
    arena.run(1)
    arena.poses[0] = arena.frame.centre((1, 4))
    arena.run(1)
    arena.robots[0].held = False
    arena.run(40)
    assert arena.states == ["arrived"] and arena.robots[0].counters["moves"] == 4
    assert arena.worst_overhang < 0.01


def test_a_robot_that_is_moved_by_hand_stops_and_rejoins():
    arena = under_way()
    arena.poses[0] = Pose(0.45, 1.62, 2.0)
    arena.run(0.01)
    assert arena.velocities[0] == Velocity()
    assert "outside the cells" in arena.robots[0].status.reason
    assert arena.finish(60) == ["arrived"]


def test_a_command_that_cannot_show_in_time_is_not_driven():
    arena = Arena(HALL, [(1, 0)], [None])
    arena.run(8)
    where = arena.poses[0]
    for late in (-0.1, 0.3):
        arena.bodies[0].command(Move(0, RIGHT, (1, 1), arena.now + late), arena.now)
        arena.run(2)
        assert arena.poses[0] == where


def test_timing_that_the_base_cannot_keep_is_refused():
    lanes = Lanes(GridFrame(1, 1, 0.6), 0.11)
    quick, both = (
        fleet_timing(bases, lanes, {}) for bases in ([Base(max_speed=0.4)], [Base(max_speed=0.4), Base()])
    )
    assert quick.fastest_move < both.fastest_move
    with pytest.raises(InputError, match="slowest robot"):
        fleet_timing([Base()], lanes, {"show_time": 0.1})


def test_the_pose_filter_smooths_noise_but_follows_a_clean_pose():
    rng, errors = random.Random(0), {}
    for noise, commanded in ((0.03, 0.2), (0.0, 0.1)):
        poses = PoseFilter()
        poses.velocity, misses = Velocity(commanded), []
        for time in np.arange(400) / 20:
            poses.correct(Pose(0.2 * time + rng.gauss(0, noise), rng.gauss(0, noise)), time)
            misses.append(poses.at(time).x - 0.2 * time)
        errors[noise] = np.sqrt(np.mean(np.square(misses[100:])))
    assert errors[0.03] < 0.015 and errors[0.0] < 0.003


def test_a_stamp_by_a_clock_a_year_off_still_tells_a_late_message():
    clock, year = StampClock(), 3e7
    assert clock.local(year, 100.0) == pytest.approx(100.0)
    assert clock.local(year + 1, 103.0) == pytest.approx(101.0)
    assert clock.local(year + 3, 103.1) == pytest.approx(103.0)
