"""Runs the planner along recorded paths, to recover what each robot saw and how it scored its moves."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gnn_planner.formats.runs import RecordedRun
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.ranking import Scoring
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.lockstep import step_fleet
from gnn_planner.simulation.batch.stack import Stack


class Decision(NamedTuple):
    scoring: Scoring
    planned: np.ndarray  # each robot's move in an escape plan, or -1
    moves: np.ndarray  # what the fleet would do next, which need not be what it did


def retrace(run: RecordedRun, model: Model, settings: Settings) -> Iterator[Decision]:
    """One decision a step, in lockstep on a perfect radio. The paths must keep the rules of the grid."""
    stack = Stack([run.scenario], model.manifest.fov, settings.radio_range(model.manifest))
    planner = Planner(model, settings, ids=stack.ids, goals=stack.goals, maps=stack.robot_maps())
    changes = defaultdict(list)
    for step, robot, goal in run.record.goal_changes:
        changes[step].append((robot, goal))
    for step, cells in enumerate(run.paths[:-1]):
        for robot, goal in changes.get(step, ()):
            planner.set_goal(robot, goal)
        moves = step_fleet(planner, stack, step, cells)
        yield Decision(planner.scoring, planner.planned.copy(), moves)
