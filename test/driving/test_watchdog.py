import math
import random

import numpy as np
import pytest
from arena import Arena

from gnn_planner.driving.pose_filter import Velocity
from gnn_planner.driving.watchdog import Command, Watchdog
from gnn_planner.world.scenario import draw_scenario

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


class FreezingArena(Arena):
    """Each robot's node freezes for 1 to 3 s, about every 8 s. Its base keeps the last velocity."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.watchdogs = [Watchdog() for _ in self.robots]
        self.thaw_at, self.freezes = [-math.inf] * len(self.robots), random.Random(options["seed"])

    def _tick(self, index, boxes):
        kept, watchdog = self.velocities[index], self.watchdogs[index]
        if self.now >= self.thaw_at[index]:
            super()._tick(index, boxes)
            watchdog.hear(Command(self.now, *self.velocities[index]))
            if self.freezes.random() < 1 / 160:
                self.thaw_at[index] = self.now + self.freezes.uniform(1, 3)
        self.velocities[index] = Velocity(*watchdog.poll(self.now) or kept)


@pytest.mark.parametrize("seed", [0, 13, 27])
@pytest.mark.slow
def test_robots_whose_nodes_freeze_get_home_and_touch_nothing(seed):
    rng = np.random.default_rng(seed)
    case = draw_scenario("case", rng.random((5, 5)) < 0.2, 4, rng)
    arena = FreezingArena(case.blocked, case.starts.tolist(), case.goals.tolist(), seed=seed)
    assert set(arena.finish(300)) == {"arrived"}
    assert arena.least_gap > 0.02
