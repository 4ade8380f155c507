"""Runs the planner along recorded paths, to recover what each robot saw and how it scored its moves."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gnn_planner.formats.runs import RecordedRun
from gnn_planner.planner.model import Model
from gnn_planner.planner.ranking import Scoring
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.lockstep import LockstepFleet


class Decision(NamedTuple):
    scoring: Scoring
    planned: np.ndarray  # each robot's move in an escape plan, or -1
    moves: np.ndarray  # what the fleet would do next, which need not be what it did


def retrace(run: RecordedRun, model: Model, settings: Settings) -> Iterator[Decision]:
    """One decision a step, in lockstep on a perfect radio. The paths must keep the rules of the grid."""
    fleet = LockstepFleet([run.scenario], model, settings)
    planner, changes = fleet.planner, defaultdict(list)
    for step, robot, goal in run.record.goal_changes:
        changes[step].append((robot, goal))
    for step, cells in enumerate(run.paths[:-1]):
        for robot, goal in changes.get(step, ()):
            planner.set_goal(robot, goal)
        moves = fleet.step(step, cells)
        yield Decision(planner.scoring, planner.planned.copy(), moves)
