"""Draws cases and has an expert solve them: from the start, or from where a policy went wrong.

Relabelling follows DAgger (Ross et al. 2011). This module imports no torch, so workers start quickly.
"""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gnn_planner.decision.settings import Settings
from gnn_planner.formats.movingai import read_map
from gnn_planner.learning.episodes import Episode, save_episodes
from gnn_planner.learning.recipe import ExpertRecipe, Recipe
from gnn_planner.policy.model import Model
from gnn_planner.search.anytime import plan_paths
from gnn_planner.search.experts import solve
from gnn_planner.simulation.batch import Run, run_scenarios
from gnn_planner.world.grid import Paths, distances_to
from gnn_planner.world.maps import MAP_GENERATORS
from gnn_planner.world.metrics import arrival_steps
from gnn_planner.world.scenario import Scenario, draw_scenario, largest_region

MAX_CROWD = 0.35  # of the free cells; a case gets no more robots than this
_PICKS = 3  # states relabelled in one rollout
_LOSS_STEPS = 4  # a state is judged by what the policy loses in this many steps
_KEPT_STEPS = 12  # of the expert's answer to a picked state; later ones look like any other expert data


@dataclass(frozen=True)
class Shard:
    """One file's worth of labelling. Its content depends only on the recipe, the key and the model."""

    path: Path
    key: tuple[int, ...]
    cases: int
    model: Path | None = None  # relabel this model's rollouts


def write_shard(recipe: Recipe, recipe_folder: Path, shard: Shard) -> None:
    rng = np.random.default_rng((recipe.seed, *shard.key))
    scenarios = [draw_case(recipe, recipe_folder, rng) for _ in range(shard.cases)]
    if shard.model is None:
        solved = [_continue(recipe.expert, scenario, scenario.starts[None], rng) for scenario in scenarios]
    else:
        solved = [
            episode for run in roll_out(shard.model, scenarios) for episode in _relabel(recipe, run, rng)
        ]
    save_episodes(shard.path, [episode for episode in solved if episode is not None])


def draw_case(recipe: Recipe, recipe_folder: Path, rng: np.random.Generator) -> Scenario:
    weights = np.array([part.weight for part in recipe.mix])
    part = recipe.mix[rng.choice(len(weights), p=weights / weights.sum())]
    if part.maps in MAP_GENERATORS:
        height, width = rng.integers(*part.side, size=2, endpoint=True).tolist()
        blocked = MAP_GENERATORS[part.maps](height, width, rng.uniform(*part.obstacles), rng)
        if blocked.all():
            return draw_case(recipe, recipe_folder, rng)
    else:
        blocked = _read_map_once(recipe_folder / part.maps)
    most = max(1, int(MAX_CROWD * len(largest_region(blocked))))
    return draw_scenario(part.maps, blocked, min(int(rng.integers(*part.robots, endpoint=True)), most), rng)


def roll_out(model_folder: Path, scenarios: list[Scenario]) -> list[Run]:
    """Without escapes, which would hide the network's failures. `paper` has its own shield."""
    model = Model.load(model_folder)
    settings = Settings(escape=False, shield="simple" if model.manifest.observation == "paper" else "pibt")
    return run_scenarios(scenarios, model, settings, max(2 * sum(case.blocked.shape) for case in scenarios))


_read_map_once = functools.cache(read_map)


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
            distances_to(scenario.blocked, goal)[tuple(paths[:, robot].T)]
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
    """`so_far`, then up to `steps` of the expert's plan from its last frame. None if the expert gives up."""
    now, seed = len(so_far) - 1, int(rng.integers(2**31))
    if expert.solver == "lacam":
        travellers = int((so_far[-1] != scenario.goals).any(axis=1).sum())
        plan = plan_paths(
            scenario.blocked,
            so_far[-1],
            scenario.goals,
            seed=seed,
            search_budget=200_000,
            refine_budget=int(expert.effort * (2000 + 20 * scenario.robots * travellers)),
            sunk=np.maximum(now - arrival_steps(so_far, scenario.goals), 0),
        )
    else:
        rest = replace(scenario, starts=so_far[-1])
        work_limit = int(expert.effort * 20_000 * scenario.robots)
        plan = solve(rest, expert.solver, work_limit=work_limit, seed=seed, rotations=False).paths
    if plan is None or len(plan) == 1:
        return None
    return Episode(scenario.blocked, scenario.goals, np.concatenate([so_far, plan[1:][:steps]]), now)
