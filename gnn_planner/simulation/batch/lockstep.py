"""Runs whole fleets in lockstep on a perfect radio, with the robots' own kernels."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gnn_planner.planner.arbitration import arbitrate
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.stack import Stack, split_into_stacks
from gnn_planner.simulation.batch.uav_survey import Surveys
from gnn_planner.simulation.lifelong import Tally
from gnn_planner.world.grid import MOVES, Cell, Cells, Paths
from gnn_planner.world.metrics import Score, score_paths
from gnn_planner.world.scenario import Scenario

Watch = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Run:
    scenario: Scenario
    paths: Paths
    score: Score
    escape_moves: int  # how many of the score's moves an escape plan chose
    tally: Tally | None = None  # if lifelong
    goal_changes: Sequence[tuple[int, int, Cell]] = ()  # step, robot and its new goal


class LockstepFleet:
    """The robots of some scenarios, with a UAV for each if they are to have one."""

    def __init__(
        self, scenarios: Sequence[Scenario], model: Model, settings: Settings, *, uav: bool = False
    ) -> None:
        self.stack = stack = Stack(scenarios, model.manifest.fov, settings.radio_range(model.manifest))
        self.planner = Planner(
            model,
            settings,
            ids=stack.ids,
            goals=stack.goals,
            maps=stack.robot_maps(),
            closed=stack.robot_closed(),
            floors=stack.owners,
        )
        self._prior_map = settings.prior_map
        self.escape_moves = np.zeros(len(scenarios), np.int64)  # moves that an escape plan chose
        self._surveys = Surveys(scenarios) if uav else None

    def step(self, step: int, cells: Cells) -> np.ndarray:
        """The move each robot makes."""
        stack, planner = self.stack, self.planner
        if not self._prior_map and (closed := stack.perceive_closed(cells)) is not None:
            planner.beliefs.see_closed(cells, closed)
        if self._surveys:
            self._surveys.inform(planner, stack, cells)
        scans, links = stack.perceive(cells)
        rounds = planner.decide(step, cells, scans)
        records = next(rounds)
        try:
            while True:
                records = rounds.send(Inbox(stack.ids, cells, records, links))
        except StopIteration as decided:
            moves = arbitrate(stack.ids, stack.place(cells), *decided.value)
        np.add.at(self.escape_moves, stack.owners[(planner.planned >= 0) & (moves > 0)], 1)
        return moves


def run_scenarios(
    scenarios: Sequence[Scenario],
    model: Model,
    settings: Settings,
    max_steps: int | None = None,
    *,
    uav: bool = False,
    watch: Watch | None = None,
) -> list[Run]:
    """Each run ends when all its robots are home at once, or after `max_steps`.

    `watch` is told each step's number, and how many robots of the scenarios under way are not home.
    """
    runs = []
    for part in split_into_stacks(scenarios, prior_map=settings.prior_map):
        fleet = LockstepFleet(scenarios[part], model, settings, uav=uav)
        runs += _run_stack(scenarios[part], fleet, max_steps, watch)
    return runs


def _run_stack(
    scenarios: Sequence[Scenario], fleet: LockstepFleet, max_steps: int | None, watch: Watch | None
) -> list[Run]:
    limits = np.array([max_steps or scenario.default_max_steps for scenario in scenarios])
    stack, last_steps = fleet.stack, np.zeros(len(scenarios), np.int64)
    history = [np.concatenate([scenario.starts for scenario in scenarios])]
    cells, running = history[0], np.arange(len(history[0]))
    for step in itertools.count():
        last_steps[stack.owners] = step
        away = np.bincount(stack.owners[(cells != stack.goals).any(axis=1)], minlength=len(scenarios))
        going = ((away > 0) & (step < limits))[stack.owners]
        if not going.any():
            break
        if not going.all():
            fleet.planner.keep(going)
            stack.keep(going)
            cells, running = cells[going], running[going]
        if watch:
            watch(step, int(away.sum()))
        cells = cells + MOVES[fleet.step(step, cells)]
        history.append(history[-1].copy())
        history[-1][running] = cells
    parts = np.split(np.stack(history), np.cumsum([scenario.robots for scenario in scenarios])[:-1], axis=1)
    runs = []
    for index, scenario in enumerate(scenarios):
        paths = parts[index][: last_steps[index] + 1].copy()
        runs.append(Run(scenario, paths, score_paths(paths, scenario.goals), int(fleet.escape_moves[index])))
    return runs
