"""Draws cases and has an expert solve them: from the start, or from where a policy went wrong.

Relabelling follows DAgger (Ross et al. 2011). This module imports no torch, so workers start quickly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gnn_planner.learning.episodes import Episode, save_episodes
from gnn_planner.learning.mending import mend_lifelong_run, mend_run
from gnn_planner.learning.recipe import CaseRecipe, ExpertRecipe, Recipe
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.search.anytime import plan_paths
from gnn_planner.search.experts import solve
from gnn_planner.simulation.batch.lockstep import Run, run_scenarios
from gnn_planner.world.grid import Blocked, Cells, Paths, distances_to
from gnn_planner.world.layout import Layout
from gnn_planner.world.maps import MAP_GENERATORS
from gnn_planner.world.metrics import arrival_steps
from gnn_planner.world.scenario import Scenario, draw_scenario, largest_region
from gnn_planner.world.thin_walls import draw_closed_moves

_OBSTACLE_SLACK = 0.1  # of the cells; rooms and shelves come in whole sizes, and so only near a share
_PICKS = 3  # states relabelled in one rollout
_LOSS_STEPS = 4  # a state is judged by what the policy loses in this many steps
_KEPT_STEPS = 12  # of the expert's answer to a picked state; later ones look like any other expert data


@dataclass(frozen=True)
class Shard:
    """One file's worth of labelling. Its content depends only on the recipe, the key and the model."""

    path: Path
    key: tuple[int, ...]
    cases: int
    model: Path | str  # whose runs are mended or relabelled
    relabels: bool = False
    validates: bool = False  # then the expert alone solves every case, with one goal a robot


class Shortfalls(NamedTuple):
    """How many cases got less than the recipe asks for."""

    robots: int
    obstacles: int
    unsolved: int


def write_shard(recipe: Recipe, maps: dict[str, Blocked], shard: Shard) -> Shortfalls:
    """`maps` holds the recipe's map files."""
    rng = np.random.default_rng((recipe.seed, *shard.key))
    mix = (
        [part for part in recipe.mix if not (part.mend or part.lifelong_steps)]
        if shard.relabels
        else recipe.mix
    )
    cases = [_draw_case(recipe, mix, maps, rng) for _ in range(shard.cases if mix else 0)]
    model = Model.load(shard.model)
    if shard.relabels:
        runs = roll_out(model, [case.scenario for case in cases])
        solved = [episode for run in runs for episode in _relabel(recipe, run, rng)]
    else:
        solved = [_label(recipe.expert, case, model, rng, shard.validates) for case in cases]
    save_episodes(shard.path, [episode for episode in solved if episode is not None])
    return Shortfalls(
        robots=sum(case.scenario.robots < case.robots for case in cases),
        obstacles=sum(
            bool(case.scenario.blocked.mean() < case.obstacles - _OBSTACLE_SLACK) for case in cases
        ),
        unsolved=0 if shard.relabels else solved.count(None),
    )


def describe_shortfalls(recipe: Recipe, shortfalls: Shortfalls, cases: int) -> list[str]:
    causes = (
        f"have fewer robots than mix.robots asks for, since max_crowd is {recipe.max_crowd:g}",
        "have far fewer obstacles than mix.obstacles asks for, since their kind of map holds no more",
        "are dropped, since the expert gave no moves for them; see expert.effort",
    )
    return [
        f"{count} of {cases} cases {cause}" for count, cause in zip(shortfalls, causes, strict=True) if count
    ]


class _Case(NamedTuple):
    scenario: Scenario
    part: CaseRecipe
    # As drawn from the recipe's ranges
    robots: int
    obstacles: float


def _draw_case(
    recipe: Recipe, mix: Sequence[CaseRecipe], maps: dict[str, Blocked], rng: np.random.Generator
) -> _Case:
    weights = np.array([part.weight for part in mix])
    part = mix[rng.choice(len(weights), p=weights / weights.sum())]
    if part.maps in MAP_GENERATORS:
        height, width = rng.integers(*part.side, size=2, endpoint=True).tolist()
        obstacles = rng.uniform(*part.obstacles)
        blocked = MAP_GENERATORS[part.maps](height, width, obstacles, rng)
        if blocked.all():
            return _draw_case(recipe, mix, maps, rng)
    else:
        blocked, obstacles = maps[part.maps], 0.0
    closed = None
    if part.thin_walls[1] or part.one_way[1]:  # or nothing is drawn, so that older runs resume as they were
        closed = draw_closed_moves(blocked, rng.uniform(*part.thin_walls), rng.uniform(*part.one_way), rng)
    layout = Layout.plain(blocked, closed=closed)
    robots = int(rng.integers(*part.robots, endpoint=True))
    most = max(1, int(recipe.max_crowd * len(largest_region(layout))))
    return _Case(draw_scenario(part.maps, layout, min(robots, most), rng), part, robots, obstacles)


def _label(
    expert: ExpertRecipe, case: _Case, model: Model, rng: np.random.Generator, validates: bool
) -> Episode | None:
    scenario = case.scenario
    if case.part.lifelong_steps and not validates:
        return mend_lifelong_run(model, scenario, case.part.lifelong_steps, expert.effort, rng)
    if case.part.mend and not validates:
        budget = _refine_budget(expert, scenario, scenario.starts) // 2
        if episode := mend_run(model, scenario, budget, rng):
            return episode
    return _continue(expert, scenario, scenario.starts[None], rng)


def _refine_budget(expert: ExpertRecipe, scenario: Scenario, cells: Cells) -> int:
    travellers = int((cells != scenario.goals).any(axis=1).sum())
    return int(expert.effort * (2000 + 20 * scenario.robots * travellers))


def roll_out(model: Model, scenarios: list[Scenario], steps: int = 0) -> list[Run]:
    """Without escapes, which would hide the network's failures. `paper` has its own shield.

    Runs may last for `steps`, or longer on a large map.
    """
    settings = Settings(escape=False, shield="simple" if model.manifest.observation == "paper" else "pibt")
    return run_scenarios(
        scenarios, model, settings, max([steps, *(2 * sum(c.blocked.shape) for c in scenarios)])
    )


def _relabel(recipe: Recipe, run: Run, rng: np.random.Generator) -> list[Episode | None]:
    if recipe.relabel.pick == "failures":
        return [] if run.score.solved else [_continue(recipe.expert, run.scenario, run.paths, rng)]
    steps = _pick_losses(run, rng)
    return [_continue(recipe.expert, run.scenario, run.paths[: step + 1], rng, _KEPT_STEPS) for step in steps]


def _pick_losses(run: Run, rng: np.random.Generator) -> list[int]:
    """Steps drawn by how far the fleet's bound on its flowtime grows just after them."""
    scenario, paths = run.scenario, run.paths
    to_go = np.stack(
        [
            distances_to(scenario.blocked, goal, scenario.closed)[tuple(paths[:, robot].T)]
            for robot, goal in enumerate(scenario.goals)
        ]
    )
    steps = np.arange(len(paths))
    bounds = np.maximum.accumulate(np.where(to_go > 0, steps + to_go, 0), axis=1).sum(axis=0)
    losses = (bounds[_LOSS_STEPS:] - bounds[:-_LOSS_STEPS]).astype(float)
    picked: list[int] = []
    while len(picked) < _PICKS and losses.any():
        picked.append(step := int(rng.choice(len(losses), p=losses / losses.sum())))
        losses[max(step - _LOSS_STEPS, 0) : step + _LOSS_STEPS] = 0
    return picked


def _continue(
    expert: ExpertRecipe,
    scenario: Scenario,
    so_far: Paths,
    rng: np.random.Generator,
    steps: int | None = None,
) -> Episode | None:
    """`so_far`, then up to `steps` of the expert's plan from where that ends. None if the expert gives up."""
    now, seed = len(so_far) - 1, int(rng.integers(2**31))
    if expert.solver == "lacam":
        plan = plan_paths(
            scenario.blocked,
            so_far[-1],
            scenario.goals,
            closed=scenario.closed,
            seed=seed,
            search_budget=200_000,
            refine_budget=_refine_budget(expert, scenario, so_far[-1]),
            sunk=np.maximum(now - arrival_steps(so_far, scenario.goals), 0),
        )
    else:
        rest = replace(scenario, starts=so_far[-1])
        work_limit = int(expert.effort * 20_000 * scenario.robots)
        plan = solve(rest, expert.solver, work_limit=work_limit, seed=seed, rotations=False).paths
    if plan is None or len(plan) == 1:
        return None
    return Episode(
        scenario.blocked, scenario.closed, scenario.goals, np.concatenate([so_far, plan[1:][:steps]]), now
    )
