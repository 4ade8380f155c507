"""Scores a model on scenarios, on a perfect radio or a faulty one, beside an expert if one is named."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gnn_planner.decision.settings import Settings
from gnn_planner.policy.model import Model
from gnn_planner.search.experts import solve
from gnn_planner.simulation.batch import run_scenarios
from gnn_planner.simulation.faults import Faults
from gnn_planner.simulation.stack import split_into_stacks
from gnn_planner.workers import map_in_workers
from gnn_planner.world.grid import Paths
from gnn_planner.world.metrics import Score, score_paths
from gnn_planner.world.scenario import Scenario
from gnn_planner.world.validator import find_violations


@dataclass(frozen=True, kw_only=True)
class Trial:
    settings: Settings
    max_steps: int | None = None
    faults: Faults | None = None  # None runs in lockstep on a perfect radio
    expert: str | None = None
    expert_seconds: float | None = None  # None leaves it to the expert


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    name: str
    paths: Paths
    score: Score  # under faults its times are seconds, and a move takes one
    solved: bool  # with crashes: every robot that still has a route is home
    collisions: int
    escape_moves: int | None = None  # on a perfect radio only
    dead: int = 0
    cut_off: int = 0  # alive, but with no route round the dead
    complaints: tuple[str, ...] = ()  # what robots that are not home say of it
    expert_cost: int | None = None


def evaluate(scenarios: Sequence[Scenario], trial: Trial, jobs: int = 1) -> Iterator[Outcome]:
    """Outcomes in the scenarios' order. They do not depend on `jobs`."""
    share = 1 if trial.faults or trial.expert else math.ceil(len(scenarios) / jobs)
    shares = [scenarios[first : first + share] for first in range(0, len(scenarios), share)]
    parts = [cases[part] for cases in shares for part in split_into_stacks(cases)]
    for outcomes in map_in_workers(functools.partial(_evaluate_part, trial), parts, jobs):
        yield from outcomes


_load_model_once = functools.cache(Model.load)


def _evaluate_part(trial: Trial, scenarios: Sequence[Scenario]) -> list[Outcome]:
    model = _load_model_once(trial.settings.model)
    if trial.faults:
        return [_run_faulty(trial, trial.faults, model, scenario) for scenario in scenarios]
    return [
        Outcome(
            name=run.scenario.name,
            paths=run.paths,
            score=run.score,
            solved=run.score.solved,
            collisions=len(find_violations(run.scenario, run.paths)),
            escape_moves=run.escape_moves,
            expert_cost=_expert_cost(trial, run.scenario),
        )
        for run in run_scenarios(scenarios, model, trial.settings, trial.max_steps)
    ]


def _run_faulty(trial: Trial, faults: Faults, model: Model, scenario: Scenario) -> Outcome:
    from gnn_planner.simulation.episode import run_with_faults  # plain runs start sooner without it

    run = run_with_faults(scenario, model, trial.settings, faults, trial.max_steps)
    times = [arrival if home else run.seconds for arrival, home in zip(run.arrived_at, run.home, strict=True)]
    statuses = enumerate(run.statuses)
    return Outcome(
        name=scenario.name,
        paths=run.paths,
        score=Score(
            int(run.home.sum()), bool(run.home.all()), round(sum(times)), round(run.seconds), run.moves
        ),
        solved=run.solved,
        collisions=run.collisions or len(find_violations(scenario, run.paths)),
        dead=int(run.dead.sum()),
        cut_off=int(run.cut_off.sum()),
        complaints=tuple(
            f"robot {robot}: {status.reason}" for robot, status in statuses if status and status.reason
        ),
        expert_cost=_expert_cost(trial, scenario),
    )


def _expert_cost(trial: Trial, scenario: Scenario) -> int | None:
    if trial.expert is None:
        return None
    paths = solve(scenario, trial.expert, time_limit=trial.expert_seconds, seed=trial.settings.seed).paths
    return None if paths is None else score_paths(paths, scenario.goals).cost
