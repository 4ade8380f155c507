"""Gets every numba kernel that a robot can call ready before it is needed."""

import sys

import numpy as np
from numba.core import event

from gnn_planner.decision.settings import Settings
from gnn_planner.policy.model import Model
from gnn_planner.robot.detour import Detour
from gnn_planner.robot.signals import Observation
from gnn_planner.simulation.batch import warm_up


def load_kernels(model: Model, settings: Settings) -> None:
    """Compile the kernels, or read them from numba's cache. Says so on stderr if it has to compile."""
    with event.install_listener("numba:compile", _Notice()):
        warm_up(model, settings)
        # The batch evaluator has no silent robots to route around, so meet one here.
        detour = Detour(np.zeros((1, 3), np.bool_), prior_map=settings.prior_map, silence=0.0)
        for now in (0.0, 1.0):
            detour.survey(Observation(now, (0, 0), np.zeros((1, 1), np.uint8)), [(0, 2)], [], now)
        detour.steer((0, 0), (0, 1))


class _Notice(event.Listener):
    shown = False

    def on_start(self, _: event.Event) -> None:
        if not self.shown:
            self.shown = True
            print("Compiling the robots' kernels, which takes about a minute the first time", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass
