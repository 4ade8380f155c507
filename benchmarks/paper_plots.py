"""Regenerates the plots of Li et al. (2020) on generated cases. Run it again to resume.

    python benchmarks/paper_plots.py [--samples N] [--cases N]

It trains nine variants of config/train/paper.yaml on equal budgets and scores them. The scale-up and the
timings use the shipped `paper` model.
"""

import functools
import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import paper_figures
import yaml
from paper_rules import score_model, with_expert_paths
from rich.progress import Progress

from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.formats.text import write_whole
from gnn_planner.learning.episodes import Episode
from gnn_planner.learning.trainer import train
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.manifest import FILE_NAME
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.resources import share_path
from gnn_planner.robot.warm_up import load_kernels
from gnn_planner.search.experts import solve
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.sensing import sense

TEAMS = (4, 6, 8, 10, 12, 14)  # on 20x20
TRAINING_TEAMS = (4, 6, 10, 14)
SCALE_UP = {10: 20, 20: 28, 30: 35, 40: 40, 50: 45, 60: 50, 100: 65}  # robots: cells a side
RULES = {"Paper's rules": True, "Strict": False}
ROUNDS = 4
SAMPLES_PER_ROLLOUT = 600
TIMED_CASES, TIMED_STEPS = 9, 5
EXPERT_SECONDS = 1.0
CASE_SEED = 2020  # no recipe here uses it


class Variant(NamedTuple):
    taps: int = 3
    online_expert: bool = True
    robots: int = 10


class Study:
    """Keeps each model and each measurement in `work` as soon as it is made."""

    def __init__(self, work: Path, samples: int, jobs: int) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self._work, self._samples, self._jobs, self._file = work, samples, jobs, work / "results.json"
        self._results = json.loads(self._file.read_text()) if self._file.exists() else {}

    def model(self, variant: Variant) -> Model:
        name = f"k{variant.taps}-{'online' if variant.online_expert else 'offline'}-{variant.robots}robots"
        out = self._work / f"{name}-{self._samples}"
        if not (out / FILE_NAME).exists():
            print(f"Training {name}", flush=True)
            recipe, samples = read_yaml(share_path("config", "train", "paper.yaml")), self._samples // ROUNDS
            recipe["network"]["taps"], recipe["mix"][0]["robots"] = variant.taps, variant.robots
            recipe["relabel"]["rollouts"] = variant.online_expert * samples // SAMPLES_PER_ROLLOUT
            cases = samples // (25 * variant.robots) + 1  # a case lasts about 25 steps
            recipe |= {"rounds": ROUNDS, "samples": samples, "cases": cases, "validation_cases": 10}
            (recipe_file := out.with_suffix(".yaml")).write_text(yaml.safe_dump(recipe))
            train(recipe_file, out, jobs=self._jobs, progress=Progress(disable=True))
        return Model.load(out)

    def scores(self, model: Model, sides: dict[int, int], cases: int, rules: str) -> np.ndarray:
        """Shape (team sizes, 2): success rate and flowtime increase."""

        def score(robots: int) -> Any:
            return score_model(model, draw_cases(robots, sides[robots], cases), paper_rules=RULES[rules])

        keys = {
            n: f"{model.manifest.digest[:12]} {n} robots {sides[n]} cells {cases} cases {rules}"
            for n in sides
        }
        return np.array([self.measure(key, functools.partial(score, robots)) for robots, key in keys.items()])

    def measure(self, key: str, how: Callable[[], Any]) -> Any:
        if key not in self._results:
            self._results[key] = how()
            with write_whole(self._file) as file:
                file.write(json.dumps(self._results, indent=1).encode())
        return self._results[key]


@functools.cache
def draw_cases(robots: int, side: int, count: int) -> list[Episode]:
    rng = np.random.default_rng((CASE_SEED, robots, side))
    maps = (random_map(side, side, 0.1, rng) for _ in range(count))
    return [with_expert_paths(draw_scenario("case", blocked, robots, rng)) for blocked in maps]


def time_decisions(model: Model, case: Episode) -> float:
    """CPU seconds of one robot's step, when each robot has a planner of its own as it does on board."""
    settings, ids = Settings(shield="simple", escape=False), np.arange(len(case.goals))
    load_kernels(model, settings)
    planners = [
        Planner(model, settings, ids=ids[[i]], goals=case.goals[[i]], maps=case.blocked[None]) for i in ids
    ]
    frames, began = case.paths[:TIMED_STEPS], time.process_time()
    for step, cells in enumerate(frames):
        scans = sense(case.blocked, cells, cells, model.manifest.fov)
        turns = [planner.decide(step, cells[[i]], scans[[i]]) for i, planner in enumerate(planners)]
        sent = [next(turn) for turn in turns]
        while sent:
            records, sent = np.concatenate(sent), []
            for cell, turn in zip(cells, turns, strict=True):
                with suppress(StopIteration):
                    sent.append(turn.send(Inbox.for_robot(cell, model.manifest.r_comm, ids, cells, records)))
    return (time.process_time() - began) / (len(frames) * len(ids))


def time_planning(model: Model, robots: int) -> dict[str, float]:
    """Median milliseconds."""
    cases = draw_cases(robots, SCALE_UP[robots], TIMED_CASES)
    seconds = {"one robot, one step": [time_decisions(model, case) for case in cases]}
    for solver in ("ecbs", "cbs"):
        solutions = (solve(case.scenario(), solver, time_limit=EXPERT_SECONDS) for case in cases)
        times = [EXPERT_SECONDS if solution.paths is None else solution.seconds for solution in solutions]
        seconds[f"{solver.upper()}, whole plan"] = times
    return {name: 1000 * float(np.median(times)) for name, times in seconds.items()}


def print_rows(title: str, sizes: Any, rows: dict[Any, np.ndarray]) -> None:
    print(f"\n{title}, at {', '.join(map(str, sizes))} robots")
    for name, row in rows.items():
        cells = (" / ".join(f"{value:.3g}" for value in np.atleast_1d(cell)) for cell in row)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


@click.command(help=__doc__)
@click.option(
    "--work", default="runs/paper_plots", type=click.Path(path_type=Path), help="Models and results."
)
@click.option("--images", default="docs/images", type=click.Path(path_type=Path))
@click.option("--samples", default=320_000, help="For each variant.")
@click.option("--cases", default=100, help="For each team size.")
@click.option("--jobs", default=1)
def main(work: Path, images: Path, samples: int, cases: int, jobs: int) -> None:
    study, small = Study(work, samples, jobs), dict.fromkeys(TEAMS, 20)
    images.mkdir(parents=True, exist_ok=True)

    variants = [Variant(taps, online) for taps in (1, 2, 3) for online in (True, False)]
    by_taps = {
        rules: {v[:2]: study.scores(study.model(v), small, cases, rules) for v in variants} for rules in RULES
    }
    for rules, rows in by_taps.items():
        print_rows(f"{rules}: solved / flowtime increase by (K, online expert)", TEAMS, rows)
    paper_figures.draw_taps(TEAMS, by_taps, images / "paper_taps.png")

    shipped = Model.load("paper")
    scaled = {rules: study.scores(shipped, SCALE_UP, cases, rules) for rules in RULES}
    print_rows("Shipped model: solved / flowtime increase", SCALE_UP, scaled)
    timings = [
        study.measure(f"time {n} robots", functools.partial(time_planning, shipped, n)) for n in SCALE_UP
    ]
    times = {name: np.array([timing[name] for timing in timings]) for name in timings[0]}
    print_rows("Milliseconds", SCALE_UP, times)
    paper_figures.draw_scale_up(list(SCALE_UP), scaled, times, EXPERT_SECONDS, images / "paper_scale_up.png")

    by_team = {
        n: study.scores(study.model(Variant(robots=n)), small, cases, "Paper's rules") for n in TRAINING_TEAMS
    }
    print_rows("Paper's rules: solved / flowtime increase by training team", TEAMS, by_team)
    paper_figures.draw_teams(TEAMS, by_team, images / "paper_teams.png")


if __name__ == "__main__":
    main()
