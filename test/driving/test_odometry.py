import random

import pytest

from gnn_planner.driving.odometry import LocalisedStream, Odometry
from gnn_planner.robot.restart_record import RestartRecord
from gnn_planner.world.frame import Pose

BURGER, AMR = (0.2, 2.0), (1.2, 1.5)
START = Pose(1.0, 2.0, 0.5)


def drive(odometry, metres, speed=0.2, rest=0.0):
    """From zero, straight ahead, at 20 Hz. Returns the time."""
    ticks = round(20 * (metres / speed + rest)) + 1
    for tick in range(ticks):
        odometry.update(Pose(min(speed * tick / 20, metres)), 100 + tick / 20, tick / 20)
    return (ticks - 1) / 20


@pytest.mark.parametrize("speeds", [BURGER, AMR])
@pytest.mark.parametrize("seed", range(5))
def test_no_real_drive_is_taken_for_a_jump(speeds, seed):
    """Stamps jitter, and up to half a second of poses is lost at a time."""
    rng, odometry, pose, skip = random.Random(seed), Odometry(speeds, START), Pose(), 0
    for tick in range(4000):
        if tick % 20 == 0:
            step = Pose(rng.uniform(-1, 1) * speeds[0] / 20, 0, rng.uniform(-1, 1) * speeds[1] / 20)
        if not skip:
            assert odometry.update(pose, tick / 20 + rng.uniform(0, 0.04), tick / 20) == START.compose(pose)
        skip = max(skip - 1, 0) if tick < 40 or rng.random() > 0.02 or skip else rng.randrange(10)
        pose = pose.compose(step)


@pytest.mark.parametrize("speeds", [BURGER, AMR])
@pytest.mark.parametrize(
    ("metres", "gap", "again"),
    [
        (0.5, 0.05, Pose()),
        (0.1, 30, Pose()),
        (0.1, 5, Pose(yaw=1)),
        (0, 5, Pose(yaw=0.25)),
        (3, 5, Pose(9, 9)),
    ],
)
def test_a_driver_that_restarts_is_noticed_until_the_robot_is_located(speeds, metres, gap, again):
    odometry = Odometry(speeds, START)
    now = drive(odometry, metres, rest=1) + gap
    assert odometry.update(again, 100 + now, now) is None and "driver restarts" in odometry.lost
    odometry.fix(START, 100 + now)
    assert odometry.update(again, 101 + now, now + 1) is None
    assert odometry.locate(Pose(5, 5, 1), now + 1)
    assert odometry.update(again, 102 + now, now + 2) == pytest.approx(Pose(5, 5, 1))


@pytest.mark.parametrize(
    ("rest", "first", "start", "placed"),
    [
        (2, Pose(1), START, True),  # only the node restarted
        (0, Pose(1.15), START, True),  # and the base rolled on a little
        (2, Pose(), START, False),  # the base began anew, but nobody has said where
        (2, Pose(1.15), START, False),
        (2, Pose(yaw=0.25), START, False),
        (2, Pose(1), Pose(), False),  # the fleet file has another start now
    ],
)
def test_a_new_node_trusts_only_odometry_that_is_new_or_has_run_on(rest, first, start, placed):
    earlier = Odometry(BURGER, START)
    record = RestartRecord((1.0, 2.0), earlier.bookmark(drive(earlier, 1, rest=rest)))
    assert RestartRecord.decode(record.encode()) == record
    odometry = Odometry(BURGER, start, record.odometry)
    assert odometry.update(first, 0, 0) == (START.compose(first) if placed else None)
    assert bool(odometry.lost) != placed


@pytest.mark.parametrize(("metres", "first", "placed"), [(0, Pose(), START), (0.3, Pose(yaw=0.25), None)])
def test_a_base_that_begins_anew_is_trusted_only_if_it_never_left_its_start(metres, first, placed):
    earlier = Odometry(BURGER, START)
    assert Odometry(BURGER, START, earlier.bookmark(drive(earlier, metres))).update(first, 0, 0) == placed


def test_a_restart_record_of_version_1_opens():
    odometry = '{"start": [1, 2, 0.5], "origin": [1, 2, 0.5], "last": [3, 0, 0], "moving": false}'
    record = RestartRecord.decode(
        f'{{"version": 1, "replaced_goal": [4.5, 3.3], "odometry": {odometry}, "lost": true}}'
    )
    assert record == RestartRecord((4.5, 3.3), (START, START, Pose(3), False), lost=True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"version": 2}',
        '{"version": 1, "replaced_goal": null, "odometry": [], "lost": false}',
        '{"version": 1, "replaced_goal": [NaN, 1], "odometry": null, "lost": false}',
    ],
)
def test_a_damaged_restart_record_is_refused(text):
    with pytest.raises(ValueError):
        RestartRecord.decode(text)


def test_tf_may_be_corrected_a_little_and_jump_only_after_an_initial_pose():
    stream = LocalisedStream(BURGER)
    assert stream.update(Pose(3), 0.0, 0.0) and stream.update(Pose(3.3), 0.05, 0.05)
    assert stream.update(Pose(1), 5.0, 5.0) is None and "jumped 2.30 m" in stream.lost
    stream.locate(Pose(3.3), 6.0)
    assert stream.update(Pose(1), 6.1, 6.1) is None  # the localiser has yet to act
    assert [stream.update(Pose(3.3), time, time) for time in (7.0, 10.0)] == [None, Pose(3.3)]
