"""Strips, and what the explorer cannot show of the rule: its timeouts, and that nobody waits for ever."""

import itertools

import numpy as np
import pytest

from gnn_planner.traffic.reservations import TICKETS, Reservations
from gnn_planner.traffic.strips import MAX_CORNERS, Strip, gap_at

SILENCE = 2.0
_serials = itertools.count()


def strip(*points, radius=0.3):
    return Strip.along(np.array(points, float), radius)


def robot_at(index, point, boot=None):
    """It has listened for long enough by time 0."""
    robot = Reservations(index, boot or 1000 * (index + 1), SILENCE, -SILENCE)
    robot.hold(strip(point))
    return robot


def tell(robots, sender, receiver, now):
    robots[receiver].hear((sender, 0), next(_serials), robots[sender].claim(now), now)


def talk(robots, now):
    for sender, receiver in ((0, 1), (1, 0), (0, 1)):
        tell(robots, sender, receiver, now)


@pytest.fixture
def pair():
    robots = robot_at(0, (-1, 0)), robot_at(1, (1, 0))
    talk(robots, 0)
    return robots


def sample(points):
    legs = itertools.pairwise([points[0], *points])
    return np.concatenate([np.linspace(start, end, 150) for start, end in legs])


@pytest.mark.parametrize("seed", range(40))
def test_gaps_are_those_between_closely_sampled_points(seed):
    rng = np.random.default_rng(seed)
    one, other = (rng.uniform(-1, 1, (rng.integers(1, 5), 2)) + rng.uniform(-0.7, 0.7, 2) for _ in range(2))
    first, second = Strip.along(one, 0.25), Strip.along(other, 0.125)
    apart = np.linalg.norm(sample(one)[:, None] - sample(other), axis=2)
    assert -0.002 < apart.min() - 0.375 - first.gap_to(second) < 0.02
    assert first.gap_to(second) == pytest.approx(second.gap_to(first))
    assert gap_at(first.capsules, *other[0]) == pytest.approx(apart[:, 0].min() - 0.25, abs=0.012)


@pytest.mark.parametrize(
    ("other", "gap"),
    [(((0, -2), (0, 2)), -0.6), (((0, 0), (3, 0)), -0.6), (((2, 0), (3, 0)), 0.4), (((-1, 1), (1, 1)), 0.4)],
)
def test_crossing_collinear_and_parallel_strips(other, gap):
    assert strip((-1, 0), (1, 0)).gap_to(strip(*other)) == pytest.approx(gap)


def test_a_strip_is_kept_in_millimetres_with_its_radius_rounded_up():
    spot = strip((-400.0004, 7.0006), radius=0.2001)
    assert (spot.start, spot.radius, spot.is_spot) == ((-400.0, 7.001), 0.201, True)
    longest = len(strip(*[(0, 0)] * MAX_CORNERS).data)
    assert Strip.fits(len(spot.data)) and Strip.fits(longest)
    assert not any(map(Strip.fits, (0, longest - 1, longest + 4)))


def test_a_robot_listens_for_a_whole_silence_after_a_boot_and_after_a_stall():
    robot = Reservations(0, 1, SILENCE, 0)
    assert robot.claim(0) is None
    robot.hold(strip((0, 0)))
    for since in (0, 10):
        robot.request(strip((0, 0), (1, 0)), since)
        assert not robot.settle(since + 1.9) and robot.settle(since + 2)
        robot.listen_again(since + 10)
        assert robot.wanted is None


def test_the_lower_id_wins_a_tie(pair):
    pair[0].request(strip((-1, 0), (0, 0)), 0)
    pair[1].request(strip((1, 0), (0, 0)), 0)
    talk(pair, 0)
    assert not pair[0].settle(0) and pair[0].wanted
    assert not pair[1].settle(0) and not pair[1].wanted
    talk(pair, 0)
    assert pair[0].settle(0)


def test_a_request_for_held_floor_is_withdrawn_so_that_it_blocks_nobody(pair):
    pair[0].request(strip((-1, 0), (1, 0)), 0)
    assert not pair[0].settle(0) and not pair[0].wanted


def test_a_silent_robot_is_not_awaited_but_keeps_its_request_until_it_is_forgotten(pair):
    pair[1].request(strip((1, 0), (0, 0)), 0)
    talk(pair, 0)
    pair[0].request(strip((-1, 0), (-2, 0)), 0)
    assert not pair[0].settle(1.9) and pair[0].settle(2)
    assert pair[0].claim(2).acks == ()
    pair[0].request(strip((-1, 0), (0, 0)), 2)
    assert not pair[0].settle(2) and not pair[0].wanted
    pair[0].forget((1, 0))
    pair[0].request(strip((-1, 0), (0, 0)), 2)
    assert pair[0].settle(2)


def test_a_deaf_robot_is_awaited_for_one_silence_and_again_once_it_hears(pair):
    away = strip((-1, 0), (-2, 0))
    pair[0].request(away, 0)
    for now, deaf in ((1.9, set()), (2, {(1, 0)})):
        tell(pair, 1, 0, now)
        assert not pair[0].settle(now) and pair[0].deaf == deaf
    assert pair[0].settle(2)
    pair[0].withdraw()
    # Requests are now settled before any packet carries them, and the answer comes a request late.
    tell(pair, 0, 1, 3)
    pair[0].request(away, 3)
    tell(pair, 1, 0, 3)
    assert pair[0].awaited(3) == [(1, 0)]


def test_tickets_wrap_round():
    robots = robot_at(0, (-1, 0), boot=TICKETS - 1), robot_at(1, (1, 0))
    robots[0].request(strip((-1, 0), (0, 0)), 0)
    talk(robots, 0)
    assert robots[0].claim(0).ticket == 0 and robots[0].settle(0)


@pytest.mark.parametrize(
    ("points", "granted"),
    [
        (((0, 0), (-1, 0)), True),
        (((0, 0), (0, 1)), True),
        (((0.002, 0), (-1, 0)), True),
        (((0.02, 0), (-1, 0)), False),
        (((0, 0), (0.002, 0)), False),
    ],
)
def test_robots_put_down_too_close_may_part_but_not_creep_closer(points, granted):
    robots = robot_at(0, (0, 0)), robot_at(1, (0.4, 0))
    robots[0].request(strip(*points), 0)
    talk(robots, 0)
    assert robots[0].settle(0) == granted
