import pytest

from gnn_planner.robot.vitals import Vitals


def test_a_pause_does_not_show_in_the_step_time():
    vitals = Vitals()
    for steps, now in enumerate((50.0, 50.5, 51.0, 300.0, 300.5), start=1):
        vitals.count_steps(steps, now)
        vitals.count_steps(steps, now + 0.1)
    assert vitals.step_time == 0.5


def test_loss_is_of_the_last_ten_seconds():
    vitals = Vitals()
    losses = [
        vitals.loss({"frames_heard": 7 * second, "frames_missed": 3 * min(second, 20)}, second)
        for second in range(31)
    ]
    assert (losses[0], losses[20], losses[30]) == (0, pytest.approx(0.3), 0)
