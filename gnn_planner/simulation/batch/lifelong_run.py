"""A lifelong run in lockstep on a perfect radio."""

from collections.abc import Callable

import numpy as np

from gnn_planner.errors import InputError
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.lockstep import LockstepFleet, Run
from gnn_planner.simulation.lifelong import Dispatcher, Tally
from gnn_planner.world.grid import MOVES
from gnn_planner.world.metrics import score_paths
from gnn_planner.world.scenario import Scenario

MAX_ROBOT_STEPS = 25_000_000  # the paths are kept, and validated whole


def check_length(scenario: Scenario, steps: int) -> None:
    if scenario.robots * steps > MAX_ROBOT_STEPS:
        raise InputError(scenario.name, f"robots times steps is past the limit of {MAX_ROBOT_STEPS:,}")


def run_lifelong(
    scenario: Scenario,
    model: Model,
    settings: Settings,
    steps: int,
    *,
    uav: bool,
    watch: Callable[[Tally], None],
) -> Run:
    fleet = LockstepFleet([scenario], model, settings, uav=uav)
    dispatcher = Dispatcher(scenario, settings.seed)
    paths = np.empty((steps + 1, scenario.robots, 2), np.int32)
    paths[0], changes = scenario.starts, []
    for step, cells in enumerate(paths):
        for robot in dispatcher.dispatch(step, cells):
            row, col = dispatcher.goals[robot].tolist()
            fleet.planner.set_goal(robot, (row, col))
            changes.append((step, robot, (row, col)))
        watch(dispatcher.tally(step))
        if step == steps:
            break
        paths[step + 1] = cells + MOVES[fleet.step(step, cells)]
    score = score_paths(paths, scenario.goals)
    return Run(scenario, paths, score, int(fleet.escape_moves[0]), dispatcher.tally(steps), changes)
