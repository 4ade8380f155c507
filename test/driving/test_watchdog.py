import pytest
from fleets import Fleet

from gnn_planner.driving.watchdog import Command, Watchdog
from gnn_planner.simulation.floor.faults import Faults

ZERO = (0.0, 0.0, 0.0)


def published(watchdog, start, end):
    polls = ((tick / 100, watchdog.poll(tick / 100)) for tick in range(round(100 * start), round(100 * end)))
    return {time: velocity for time, velocity in polls if velocity}


def test_silence_stops_the_base_and_later_leaves_it_to_others():
    watchdog = Watchdog()
    assert not published(watchdog, 0, 1)
    watchdog.hear(Command(1.0, 0.2, 0.0, 0.5))
    sent = published(watchdog, 1, 10)
    assert sent.pop(1.0) == (0.2, 0.0, 0.5)
    assert set(sent.values()) == {ZERO}
    assert min(sent) == pytest.approx(1.3, abs=0.011) and len(sent) > 5 and max(sent) < 3


@pytest.mark.parametrize("queued", [True, False])
def test_a_watchdog_that_was_frozen_too_wakes_with_a_stop(queued):
    watchdog = Watchdog()
    watchdog.hear(Command(1.0, 0.2))
    assert watchdog.poll(1.0) != ZERO
    if queued:
        watchdog.hear(Command(1.05, 0.2))
    assert watchdog.poll(60.0) == ZERO


def test_a_base_at_rest_gets_two_commands_a_second():
    watchdog, sent = Watchdog(), []
    for tick in range(200):
        watchdog.hear(Command(tick / 20))
        sent += filter(None, [watchdog.poll(tick / 20)])
    assert set(sent) == {ZERO} and 18 <= len(sent) <= 21


@pytest.mark.parametrize("seed", [0, 13, 27])
def test_robots_whose_nodes_freeze_get_home_and_touch_nothing(seed):
    fleet = Fleet.crowd(seed, faults=Faults(seed=seed, until=24, pauses=12, outage=3)).get_home(120)
    assert fleet.counters["outages_on_the_move"] > 0 and fleet.floor.contacts.least_gap > 0.02
