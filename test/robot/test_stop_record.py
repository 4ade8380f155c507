import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnn_planner.errors import InputError
from gnn_planner.robot.stop_record import MAX_ENTRIES, StopRecord


def test_a_robot_that_missed_the_resume_follows_it_and_stops_nobody():
    here, away = StopRecord(1), StopRecord(2)
    away.stop()
    here.merge(away.encode())
    assert here.stopped
    here.resume()
    here.merge(away.encode())
    away.merge(here.encode())
    assert (here.stopped, away.stopped) == (False, False)


robots = st.integers(0, 2)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["stop", "resume", "hear"]), robots, st.integers(0, 99))), robots)
def test_whatever_came_before_a_last_stop_holds_and_a_last_resume_lifts(events, last):
    records, sent = [StopRecord(boot) for boot in range(3)], [StopRecord(9).encode()]
    for event, robot, index in events:
        if event == "hear":
            records[robot].merge(sent[index % len(sent)])
        else:
            getattr(records[robot], event)()
        sent.append(records[robot].encode())
    for order, stopped in ((records[last].stop, True), (records[last].resume, False)):
        order()
        sent.append(records[last].encode())
        for record in records:
            for numbers in reversed(sent):  # the stale ones come last
                record.merge(numbers)
            assert record.stopped == stopped


def test_a_record_stays_bounded_and_keeps_the_stop_that_holds():
    record = StopRecord(0)
    record.merge([1, 5000, 1, 0])
    for boot in range(1, MAX_ENTRIES + 50):
        record.merge([1, boot, 1, 1])
    newcomer = StopRecord(7000)
    newcomer.merge(record.encode())
    assert newcomer.stopped
    record.stop()
    assert len(record.encode()) == 1 + 3 * MAX_ENTRIES


@pytest.mark.parametrize("numbers", [[], [2], [1, 5, 1], [1, 5, -1, 0], [1, 5, 2**32, 0], [1] * 9001])
def test_anything_else_is_refused_and_changes_nothing(numbers):
    record = StopRecord(0)
    with pytest.raises(InputError):
        record.merge(numbers)
    assert record.encode() == [1]
