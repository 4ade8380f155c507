import math
import random

import numpy as np
import pytest
from fleets import ROOMS, Fleet

from gnn_planner.driving.commands import CommandLog, Velocity
from gnn_planner.driving.pose_filter import PoseFilter
from gnn_planner.driving.stamps import StampClock
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.world.frame import Pose


@pytest.mark.parametrize("error", [Pose(0.07, 0.0), Pose(-0.05, 0.05), Pose(0.0, -0.07, 0.02)])
def test_scan_matching_removes_most_of_a_7_cm_error(error):
    fleet = Fleet(ROOMS, [(1, 1)], [None])
    truth = fleet.pose
    fleet.robot.fix(truth.compose(error).compose(truth.inverse()), (0.07, 0.035))
    assert math.dist(fleet.robot.pose[:2], truth[:2]) == pytest.approx(0.07, abs=0.005)
    fleet.run(2)
    assert math.dist(fleet.robot.pose[:2], truth[:2]) < 0.025


@pytest.mark.parametrize("prior_map", [True, False])
def test_a_large_first_covariance_does_not_stop_a_robot(prior_map):
    faults = Faults(pose_error=0.02, first_spread=0.5)
    Fleet(ROOMS, [(0, 0)], [(3, 4)], faults=faults, prior_map=prior_map).get_home(60)


def test_a_robot_drives_slowly_until_its_covariance_has_shrunk():
    """With no map, so that scan matching cannot vouch for the pose."""
    walls, faults = np.zeros((3, 14), bool), Faults(first_spread=0.5)
    fleet = Fleet(walls, [(1, 0)], [(1, 13)], faults=faults, prior_map=False).get_home(100)
    speeds, full = fleet.speeds(), fleet.setup.bases[0].max_speed
    assert 0.1 * full < speeds[:50].max() < 0.6 * full and speeds.max() > 0.9 * full


def test_the_pose_filter_smooths_noise_but_follows_a_clean_pose():
    rng, errors = random.Random(0), {}
    for noise, commanded in ((0.03, 0.2), (0.0, 0.1)):
        poses, misses = PoseFilter(commands := CommandLog()), []
        for time in (np.arange(400) / 20).tolist():
            poses.correct(Pose(0.2 * time + rng.gauss(0, noise), rng.gauss(0, noise)), time)
            commands.add(Velocity(commanded), time)
            misses.append(poses.at(time).x - 0.2 * time)
        errors[noise] = np.sqrt(np.mean(np.square(misses[100:])))
    assert errors[0.03] < 0.015 and errors[0.0] < 0.003


def test_a_stamp_by_a_clock_a_year_off_still_tells_a_late_message():
    clock, year = StampClock(), 3e7
    assert clock.local(year, 100.0) == pytest.approx(100.0)
    assert clock.local(year + 1, 103.0) == pytest.approx(101.0)
    assert clock.local(year + 3, 103.1) == pytest.approx(103.0)
