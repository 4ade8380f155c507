"""Labels that are the policy's own runs, mended by search.

These moves differ from the policy's only where that gains, so in a crowd they are easier to learn than a
solver's own (SILLM, Jiang et al. 2025), and they follow the robots' guidance.
"""

import numpy as np

from gnn_planner.learning.episodes import Episode
from gnn_planner.planner.belief import Maps
from gnn_planner.planner.guidance import STEP
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.planner.weighted_search import fill_costs
from gnn_planner.search.anytime import mend_paths
from gnn_planner.search.kernels import NONE, random_state
from gnn_planner.search.window import Window, improve_window
from gnn_planner.simulation.batch.lockstep import LockstepFleet, run_scenarios
from gnn_planner.world.grid import MOVES, Cells
from gnn_planner.world.scenario import Scenario, largest_region

_LONGEST_RUN, _WINDOW, _KEPT = 500, 16, 8  # steps
_NODES = 4000  # of search for each robot and window, at an effort of 1


def mend_run(model: Model, scenario: Scenario, budget: int, rng: np.random.Generator) -> Episode | None:
    """None unless the policy brings every robot home."""
    seed = int(rng.integers(2**31))
    (run,) = run_scenarios([scenario], model, Settings(seed=seed), _LONGEST_RUN)
    if not run.score.solved or len(run.paths) == 1:
        return None
    paths = mend_paths(scenario.blocked, run.paths, seed=seed, budget=budget, closed=scenario.closed)
    return Episode(scenario.blocked, scenario.closed, scenario.goals, paths, 0)


def mend_lifelong_run(
    model: Model, scenario: Scenario, steps: int, effort: float, rng: np.random.Generator
) -> Episode:
    """The policy drives for a window, search mends that, and the first half is kept.

    It would not do for robots that park: no gain within a window pays for moving one.
    """
    fleet = LockstepFleet([scenario], model, Settings(seed=int(rng.integers(2**31))))
    robots, shape = np.arange(scenario.robots), scenario.blocked.shape
    region = largest_region(scenario.layout)
    later = region[rng.integers(len(region), size=(steps + _WINDOW, scenario.robots))]
    goals = np.concatenate([scenario.goals[None], later]).astype(np.int32)  # each robot's, in turn
    prices, random = _Prices(scenario), random_state(int(rng.integers(2**31)))
    paths, reached = [scenario.starts], np.zeros(len(robots), np.int64)
    while len(paths) <= steps:
        driven = _drive(fleet, len(paths) - 1, paths[-1], goals, reached)
        routes = np.ascontiguousarray((driven @ (shape[1], 1)).T, np.int32)
        legs = goals[np.stack([reached, reached + 1], axis=1), robots[:, None]] @ (shape[1], 1)
        window = prices.window(fleet.planner.beliefs.maps, legs)
        improve_window(window, routes, random, int(effort * _NODES * len(robots)))
        for numbers in routes.T[1 : _KEPT + 1][: steps + 1 - len(paths)]:
            paths.append(np.stack(np.unravel_index(numbers, shape), axis=-1).astype(np.int32))
            reached = _count_arrivals(paths[-1], goals, reached)
    used = goals[: reached.max() + 2]
    return Episode(scenario.blocked, scenario.closed, used[0], np.stack(paths), 0, used[1:])


def _count_arrivals(cells: Cells, goals: Cells, reached: np.ndarray) -> np.ndarray:
    return reached + (cells == goals[reached, np.arange(len(cells))]).all(axis=1)


def _drive(fleet: LockstepFleet, now: int, cells: Cells, goals: Cells, reached: np.ndarray) -> np.ndarray:
    """The policy's paths for a window. Its robots are put back for the next, and keep their memories."""
    planner, paths = fleet.planner, [cells]
    for step in range(now, now + _WINDOW):
        current = goals[reached, np.arange(len(cells))]
        for robot in np.flatnonzero((current != planner.beliefs.maps.goals).any(axis=1)).tolist():
            planner.set_goal(robot, tuple(current[robot].tolist()))
        paths.append(paths[-1] + MOVES[fleet.step(step, paths[-1])])
        reached = _count_arrivals(paths[-1], goals, reached)
    return np.stack(paths)


class _Prices:
    """Each robot's cost-to-go on both legs. One is searched again only for a new goal or guidance."""

    def __init__(self, scenario: Scenario) -> None:
        self._blocked, self._closed = scenario.blocked, scenario.closed
        height, width = scenario.blocked.shape
        walls = np.pad(scenario.blocked, 1, constant_values=True)
        onward = np.stack([walls[1 + r : 1 + r + height, 1 + c : 1 + c + width] for r, c in MOVES], axis=-1)
        self._is_open = ~onward & (scenario.closed[..., None] >> np.arange(5) & 1 == 0)
        self._costs = np.zeros((scenario.robots, 2, height, width), np.uint16)
        self._searched = np.full((scenario.robots, 2, 2), NONE)  # the goal and graph of each

    def window(self, maps: Maps, goals: np.ndarray) -> Window:
        graphs, width = maps.guided_by.copy(), self._blocked.shape[1]
        weights = maps.graphs * self._is_open
        weights[0] = STEP * self._is_open
        wanted = np.stack(np.broadcast_arrays(goals, graphs[:, None]), axis=-1)
        for robot, leg in np.argwhere((wanted != self._searched).any(axis=-1)).tolist():
            goal, costs = divmod(int(goals[robot, leg]), width), self._costs[robot, leg]
            fill_costs(self._blocked, self._closed, weights[graphs[robot]], *goal, costs)
        self._searched = wanted
        flat_weights, flat_costs = weights.reshape(len(weights), -1, 5), self._costs.reshape(*goals.shape, -1)
        return Window(flat_weights, MOVES @ (width, 1), graphs, goals, flat_costs)
