import pytest

from gnn_planner.robot.recent_stats import RecentStats


def test_a_pause_does_not_show_in_the_step_time():
    stats = RecentStats()
    for steps, now in enumerate((50.0, 50.5, 51.0, 300.0, 300.5), start=1):
        stats.count_steps(steps, now)
        stats.count_steps(steps, now + 0.1)
    assert stats.step_time == 0.5


def test_loss_is_of_the_last_ten_seconds():
    stats = RecentStats()
    losses = [
        stats.loss({"frames_heard": 7 * second, "frames_missed": 3 * min(second, 20)}, second)
        for second in range(31)
    ]
    assert (losses[0], losses[20], losses[30]) == (0, pytest.approx(0.3), 0)
