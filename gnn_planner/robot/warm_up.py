"""Gets every numba kernel that a robot can call ready before it is needed."""

import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from numba.core import event

from gnn_planner.compilation.cache import turn_to_compile
from gnn_planner.driving.base import Base
from gnn_planner.driving.follower import Limits, turn_rate
from gnn_planner.driving.site import Site
from gnn_planner.driving.sweep import Sweep
from gnn_planner.planner.escape_search import load_escape_kernels
from gnn_planner.planner.inbox import Inbox, link_neighbours
from gnn_planner.planner.model import Model
from gnn_planner.planner.noise import uniform
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.wheeled import WheeledRobot
from gnn_planner.traffic.strips import Strip, any_within, gap_at
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.fine_map import FineMap
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.goal import Goal
from gnn_planner.world.grid import RIGHT, label_regions
from gnn_planner.world.layout import Layout
from gnn_planner.world.narrow_ways import find_way
from gnn_planner.world.sensing import UNSEEN, sense
from gnn_planner.world.zones import OneWay, SpeedMask, Zones


def load_kernels(model: Model, settings: Settings) -> None:
    """Compile the kernels, or read them from numba's cache. Says so on stderr if it has to compile."""
    with _compiling():
        _stand_still(model, settings)
        label_regions(np.zeros((1, 2), np.bool_), np.array([[1 << RIGHT, 0]], np.uint8))  # checks goals
        if settings.escape:
            load_escape_kernels()


def load_driving_kernels() -> None:
    """Likewise, for a robot on wheels. One drives for a moment in an empty room."""
    with _compiling():
        site = Site(
            layout=Layout.empty(GridFrame(3, 3)),
            mapped=True,
            radius=0.1,
            turret_radius=0.05,
        )
        robot = WheeledRobot(
            Model.load("greedy"), Settings(escape=False), 0, site, Base(), timing=Timing(silence=0.1)
        )
        robot.set_goal(Goal(2.5, 2.5))
        robot.set_overhead(np.full((3, 3), UNSEEN, np.uint8))
        robot.restrict(rules := site.restricted(_zones_in_a_corner()))
        robot.fix(Pose(), (0.1, 0.1))
        for tick in range(8):
            robot.track(Pose(0.5, 0.5), now := tick / 10)
            robot.sense(Sweep(np.full(90, 2.0), 0.0, math.tau / 90, 0.1, 3.0), now, 0.0)
            robot.steer(now)
            robot.poll(now)
        strip = Strip.along(np.zeros((1, 2)), 1.0)
        strip.overlaps(strip)
        gap_at(strip.capsules, 0.0, 0.0)
        any_within(strip.first_stretch, np.zeros((1, 2)), 1.0)
        find_way(rules.keep_out, (2.5, 0.0), (3.5, 0.0), 0.1, 2.0)
        turn_rate(Limits.of(Base()), 0.0)
        uniform(0, 0, 0, 0)  # only a robot that has stood for a while draws its patience


def _zones_in_a_corner() -> Zones:
    """One of each kind, since any may be published while a robot drives."""
    corner = Pose(2.9, 0.0)
    return Zones(
        FineMap("", np.zeros((1, 1), np.bool_), 0.1, corner),
        SpeedMask(np.ones((1, 1), np.float32), 0.1, corner, is_share=True),
        (OneWay((2.0, 0.5), (3.0, 0.5), 0.5),),
    )


def _stand_still(model: Model, settings: Settings) -> None:
    """One robot is parked, and the other gets nowhere until it leads an escape."""
    blocked, cells, ids = np.zeros((2, 2), np.bool_), np.eye(2, dtype=np.int32), np.arange(2, dtype=np.int32)
    goals = np.array([(1, 0), (0, 0)], np.int32)
    planner = Planner(model, settings, ids=ids, goals=goals, maps=np.stack([blocked] * 2))
    planner.beliefs.prepare_guidance()
    planner.beliefs.set_overhead(np.full(blocked.shape, UNSEEN, np.uint8))
    planner.beliefs.see_closed(cells, np.zeros((2, 1, 1), np.uint8))
    scans, links = sense(blocked, cells, cells, planner.fov), link_neighbours(cells, cells, planner.r_comm)
    for step in range(3):
        records = next(rounds := planner.decide(step, cells, scans))
        with suppress(StopIteration):
            while True:
                records = rounds.send(Inbox(ids, cells, records, links))


@contextmanager
def _compiling() -> Iterator[None]:
    with ExitStack() as stack, event.install_listener("numba:compile", _FirstCompilation(stack)):
        yield


class _FirstCompilation(event.Listener):
    """Says that kernels are missing, and waits for any other process that is compiling them."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack: ExitStack | None = stack

    def on_start(self, _: event.Event) -> None:
        if stack := self._stack:
            self._stack = None
            print("Compiling the robots' kernels, which takes about a minute the first time", file=sys.stderr)
            stack.enter_context(turn_to_compile())

    def on_end(self, _: event.Event) -> None:
        pass
