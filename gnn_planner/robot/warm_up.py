"""Gets every numba kernel that a robot can call ready before it is needed."""

import sys
from contextlib import suppress

import numpy as np
from numba.core import event

from gnn_planner.planner.escape_search import load_escape_kernels
from gnn_planner.planner.inbox import Inbox, link_neighbours
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.traffic.detour import Detour
from gnn_planner.traffic.signals import Observation
from gnn_planner.world.grid import label_regions
from gnn_planner.world.sensing import UNSEEN, sense


def load_kernels(model: Model, settings: Settings) -> None:
    """Compile the kernels, or read them from numba's cache. Says so on stderr if it has to compile."""
    with event.install_listener("numba:compile", _Notice()):
        _stand_still(model, settings)
        label_regions(np.zeros((1, 1), np.bool_))  # checks goals
        if settings.escape:
            load_escape_kernels()
        detour = Detour(np.zeros((1, 3), np.bool_), prior_map=settings.prior_map, silence=0.0)
        for now in (0.0, 1.0):
            detour.survey(Observation(now, (0, 0), np.zeros((1, 1), np.uint8)), [(0, 2)], [], now)
        detour.steer((0, 0), (0, 1))


def _stand_still(model: Model, settings: Settings) -> None:
    """One robot is parked, and the other gets nowhere until it leads an escape."""
    blocked, cells, ids = np.zeros((2, 2), np.bool_), np.eye(2, dtype=np.int32), np.arange(2, dtype=np.int32)
    goals = np.array([(1, 0), (0, 0)], np.int32)
    planner = Planner(model, settings, ids=ids, goals=goals, maps=np.stack([blocked] * 2))
    planner.beliefs.set_overhead(np.full(blocked.shape, UNSEEN, np.uint8))
    scans, links = sense(blocked, cells, cells, planner.fov), link_neighbours(cells, cells, planner.r_comm)
    for step in range(3):
        records = next(rounds := planner.decide(step, cells, scans))
        with suppress(StopIteration):
            while True:
                records = rounds.send(Inbox(ids, cells, records, links))


class _Notice(event.Listener):
    shown = False

    def on_start(self, _: event.Event) -> None:
        if not self.shown:
            self.shown = True
            print("Compiling the robots' kernels, which takes about a minute the first time", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass
