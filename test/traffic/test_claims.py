import itertools

import numpy as np
import pytest

from gnn_planner.errors import InputError
from gnn_planner.traffic.claims import RIGHT_OF_WAY, SIDES, Claims, beside
from gnn_planner.traffic.signals import Observation
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.grid import RIGHT, UP
from gnn_planner.world.sensing import FREE, ROBOT, UNSEEN

CENTRE = (5, 5)


def claimant(side, others, now=10.0):
    """A robot on one side of CENTRE that claims it, and has just seen `others` (cell: what is there)."""
    cell = beside(CENTRE, side)
    scan = np.full((7, 7), FREE, np.uint8)
    for (row, col), value in others.items():
        scan[row - cell[0] + 3, col - cell[1] + 3] = value
    claims = Claims(side, 0, Timing(), 0.0)
    claims.observe(Observation(now, cell, scan))
    claims.claim(cell, CENTRE)
    return claims


def test_of_two_sides_exactly_one_has_right_of_way_and_every_side_gives_way_to_another():
    for first, second in itertools.combinations(SIDES, 2):
        assert ((first, second) in RIGHT_OF_WAY) != ((second, first) in RIGHT_OF_WAY)
    assert {second for _, second in RIGHT_OF_WAY} == set(SIDES)


@pytest.mark.parametrize("value", [ROBOT, UNSEEN])
def test_a_side_that_could_hide_a_robot_counts_as_a_silent_one(value):
    assert not claimant(RIGHT, {beside(CENTRE, UP): value}).start(10.0)
    assert claimant(UP, {beside(CENTRE, RIGHT): value}).start(10.0)
    assert not claimant(UP, {CENTRE: value}).start(10.0)


def test_a_move_needs_a_fresh_scan():
    assert claimant(UP, {}).start(10.1)
    assert not claimant(UP, {}).start(10.2)


def test_a_fast_clock_does_not_make_a_robot_grant_the_cell_it_is_entering():
    asker, mover = claimant(RIGHT, {beside(CENTRE, UP): ROBOT}), claimant(UP, {})
    assert mover.start(10.0)
    now = 10.0 + 1.05 * 0.097  # the pose need not report the move yet
    mover.observe(mover.seen._replace(time=now))
    assert mover.answer(asker.request(0, (UP,), now), now) is None


def test_a_grant_serves_one_claim_only():
    asker, granter = claimant(RIGHT, {beside(CENTRE, UP): ROBOT}), claimant(UP, {})
    request = asker.request(0, asker.ungranted(10.0), 10.0)
    assert granter.answer(request, 10.0) is None
    granter.withdraw()
    grant = granter.answer(request, 10.0)
    asker.accept(grant)
    assert asker.ungranted(10.0) == ()
    asker.claim(asker.origin, CENTRE)
    asker.accept(grant)
    assert asker.ungranted(10.0) == (UP,)


@pytest.mark.parametrize(
    "times", [{"fastest_move": 0.5}, {"scan_age": 0.4}, {"repeat": 0}, {"silence": np.nan}]
)
def test_times_that_are_unsafe_or_meaningless_are_refused(times):
    with pytest.raises(InputError):
        Timing(**times)
