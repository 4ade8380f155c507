"""The UAV of a batch run: it flies as the real one does, and sees the cells under it without error."""

from collections.abc import Sequence

import numpy as np

from gnn_planner.planner.planner import Planner
from gnn_planner.simulation.batch.stack import Stack
from gnn_planner.simulation.uav_model import FOOTPRINT, SPEED
from gnn_planner.uav.flight import Flight, fly_towards
from gnn_planner.world.grid import Blocked, Cells
from gnn_planner.world.scenario import Scenario
from gnn_planner.world.sensing import UNSEEN


class Survey:
    """One UAV. It takes off over the first robot as the robots start, knowing nothing of the map."""

    def __init__(self, scenario: Scenario) -> None:
        self.place = scenario.starts[0] + 0.5
        self.known = np.full(scenario.blocked.shape, UNSEEN, np.uint8)
        self._blocked: Blocked = scenario.blocked
        self._flight = Flight(scenario.blocked.shape)
        self._target = self.place

    def step(self, cells: Cells, goals: Cells) -> bool:
        """Fly, look, and choose where to fly next. Returns whether the map changed."""
        self.place = fly_towards(self.place, self._target, SPEED)
        in_view = self._flight.view_from(self.place, FOOTPRINT)
        changed = bool((self.known[in_view] != self._blocked[in_view]).any())
        self.known[in_view] = self._blocked[in_view]
        self._flight.note(in_view)
        self._target = self._flight.aim(self.place, FOOTPRINT, self.known, cells, goals)
        return changed


class Surveys:
    """A UAV for each scenario of a stack."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        self._surveys = [Survey(scenario) for scenario in scenarios]

    def inform(self, planner: Planner, stack: Stack, cells: Cells) -> None:
        """Call it before each step."""
        owners, firsts, counts = np.unique(stack.owners, return_index=True, return_counts=True)
        surveys, goals = [self._surveys[owner] for owner in owners], planner.beliefs.maps.goals
        fleets = [slice(first, first + count) for first, count in zip(firsts, counts, strict=True)]
        changes = [survey.step(cells[own], goals[own]) for survey, own in zip(surveys, fleets, strict=True)]
        if any(changes):
            maps = np.full((len(surveys), *planner.beliefs.maps.terrain.shape[1:]), UNSEEN, np.uint8)
            for index, survey in enumerate(surveys):
                maps[index, : survey.known.shape[0], : survey.known.shape[1]] = survey.known
            planner.beliefs.set_overhead(maps if len(maps) == 1 else np.repeat(maps, counts, axis=0))
