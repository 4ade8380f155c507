"""From a recipe to a model folder, in rounds of labelling, training, validation and relabelling.

Everything is kept under `OUT/training`, and every piece of work is seeded by its place in the run. So a
killed run picks up at its last checkpoint and ends with the same weights.
"""

import functools
import math
from concurrent.futures import Executor, Future, as_completed
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress

from gnn_planner.errors import InputError
from gnn_planner.learning.cluster import Cluster
from gnn_planner.learning.curves import CURVE, write_curves
from gnn_planner.learning.episodes import Episode, load_episodes
from gnn_planner.learning.export import export_model, load_weights
from gnn_planner.learning.labelling import Shard, Shortfalls, describe_shortfalls, write_shard
from gnn_planner.learning.learner import Learner
from gnn_planner.learning.recipe import Recipe, digest_inputs, read_maps, read_recipe, starting_model
from gnn_planner.learning.replay import make_batches
from gnn_planner.learning.run_folder import claim_folder
from gnn_planner.learning.validation import validate
from gnn_planner.planner.model import GREEDY, Model
from gnn_planner.workers import start_workers
from gnn_planner.world.grid import Blocked

CHECKPOINT_SAMPLES = 150_000  # a process; this many are also replayed and shuffled at a time
_SHARD_CASES = 100
_VALIDATION, _LABELS, _RELABELS, _SHUFFLE = range(4)  # the first part of a random key


def train(recipe_file: Path, out: Path, *, jobs: int, progress: Progress) -> None:
    """`jobs` is the number of labelling processes, and of torch threads."""
    recipe = read_recipe(recipe_file)
    maps = read_maps(recipe, recipe_file)  # once, so that editing a map does not change a run under way
    inputs = digest_inputs(recipe, recipe_file.parent, maps)
    cluster = Cluster()
    try:
        with claim_folder(recipe, inputs, out, cluster) as work, start_workers(jobs) as workers:
            torch.set_num_threads(jobs)
            _Run(recipe, recipe_file, maps, work, cluster, workers if jobs > 1 else None, progress).finish(
                out
            )
    finally:
        cluster.close()


class _Run:
    def __init__(
        self,
        recipe: Recipe,
        recipe_file: Path,
        maps: dict[str, Blocked],
        work: Path,
        cluster: Cluster,
        workers: Executor | None,
        progress: Progress,
    ) -> None:
        self._recipe, self._recipe_file, self._work = recipe, recipe_file, work
        self._cluster, self._workers, self._progress = cluster, workers, progress
        self._write_shard = functools.partial(write_shard, recipe, maps)
        self._learner = Learner(recipe, cluster)
        self._checkpoint, self._latest = work / "checkpoint.npz", work / "latest"
        self._curves = np.empty(0, CURVE)
        if self._checkpoint.exists():
            self._curves = self._learner.load(self._checkpoint)
            progress.console.print(f"Resuming after {self._curves['samples'][-1]:,.0f} samples.")
        elif recipe.start_from:
            load_weights(self._learner.network, starting_model(recipe, recipe_file.parent))
        self._labelled: list[Episode] = []
        self._relabelled: list[Episode] = []

    def finish(self, out: Path) -> None:
        recipe = self._recipe
        spells = math.ceil(recipe.samples / (CHECKPOINT_SAMPLES * self._cluster.size))  # checkpoints a round
        policy = starting_model(recipe, self._recipe_file.parent) if recipe.start_from else GREEDY
        validation = self._label("validation", (_VALIDATION,), recipe.validation_cases, policy)
        task = self._progress.add_task("training", total=recipe.rounds * spells, completed=len(self._curves))
        for number in range(recipe.rounds):
            self._labelled += self._label(
                f"round{number + 1}-labels", (_LABELS, number), recipe.cases, policy
            )
            policy = self._latest
            if not (self._labelled and validation):
                cases = "validation cases" if self._labelled else "cases"
                remedy = "raise expert.effort or ease the mix, in a new --out"
                raise InputError(self._recipe_file, f"the expert solved none of the {cases}; {remedy}")
            while len(self._curves) < (number + 1) * spells:
                self._train_spell(recipe.rounds * spells)
                if self._cluster.leads:
                    if len(self._curves) == (number + 1) * spells:
                        self._validate(number, validation)
                    self._learner.save(self._checkpoint, self._curves)
                self._progress.advance(task)
            self._cluster.wait_for_all()
            if number + 1 < recipe.rounds:
                name, key = f"round{number + 1}-relabels", (_RELABELS, number)
                self._relabelled += self._label(name, key, recipe.relabel.rollouts, self._latest)
        if self._cluster.leads:
            export_model(self._learner.network, recipe.as_dict(), out)

    def _label(self, name: str, key: tuple[int, ...], cases: int, model: Path | str) -> list[Episode]:
        relabels, validates = key[0] == _RELABELS, key[0] == _VALIDATION
        sizes = [min(_SHARD_CASES, cases - first) for first in range(0, cases, _SHARD_CASES)]
        shards = [
            Shard(self._work / f"{name}-{index:03}.npz", (*key, index), size, model, relabels, validates)
            for index, size in enumerate(sizes)
        ]
        own = [shard for shard in shards[self._cluster.rank :: self._cluster.size] if not shard.path.exists()]
        task = self._progress.add_task(name, total=len(own))
        written = map(self._write_shard, own)
        if self._workers and len(own) > 1:
            # Not Executor.map: it cancels on Ctrl-C, and the pool then prints a traceback as its workers end.
            futures = [self._workers.submit(self._write_shard, shard) for shard in own]
            written = map(Future.result, as_completed(futures))
        counts = np.zeros(1 + len(Shortfalls._fields), np.int64)
        for shortfalls in written:
            counts[1:] += shortfalls
            self._progress.advance(task)
        self._progress.remove_task(task)
        counts[0] = sum(shard.cases for shard in own)
        drawn, *short = self._cluster.add_up(counts.tolist())  # which also waits for the others' shards
        for line in describe_shortfalls(self._recipe, Shortfalls(*short), drawn):
            self._progress.console.print(f"{name}: {line}", soft_wrap=True)
        return [episode for shard in shards for episode in load_episodes(shard.path)]

    def _train_spell(self, spells: int) -> None:
        """Train up to the next checkpoint. Every process takes the same number of steps."""
        recipe, spell = self._recipe, len(self._curves)
        samples = recipe.rounds * recipe.samples / spells
        size = math.ceil(recipe.batch / self._cluster.size)
        steps = max(1, round(samples / recipe.batch))
        rng = np.random.default_rng((recipe.seed, _SHUFFLE, spell, self._cluster.rank))
        results: list[tuple[float, float]] = []
        while len(results) < steps:
            episodes = self._draw_episodes((steps - len(results)) * size, rng)
            for batch in make_batches(episodes, recipe, size, rng):
                results.append(self._learner.step(batch, (spell + len(results) / steps) / spells))
                if len(results) == steps:
                    break
        if not all(weights.isfinite().all() for weights in self._learner.network.parameters()):
            raise InputError(self._recipe_file, "training diverged; lower learning_rate, in a new --out")
        row = ((spell + 1) * samples, *np.mean(results, axis=0), np.nan, np.nan)
        self._curves = np.append(self._curves, np.array(row, CURVE))

    def _draw_episodes(self, samples: int, rng: np.random.Generator) -> list[Episode]:
        """Episodes in random symmetries, until their travelling robots alone make up most of `samples`."""
        episodes: list[Episode] = []
        travelling = 0
        while travelling < 0.85 * samples:
            relabelled = self._relabelled and rng.random() < self._recipe.relabel.share
            pool = self._relabelled if relabelled else self._labelled
            episode = pool[rng.integers(len(pool))]
            travelling += episode.samples
            episodes.append(episode.transformed(int(rng.integers(8))))
        return episodes

    def _validate(self, number: int, validation: list[Episode]) -> None:
        export_model(self._learner.network, self._recipe.as_dict(), self._latest)
        row, result = self._curves[-1], validate(Model.load(self._latest), validation)
        row["solved"], row["excess"] = result.solved, result.excess
        write_curves(self._curves, self._work)
        self._progress.console.print(
            f"round {number + 1}/{self._recipe.rounds}: loss {row['loss']:.3f}, "
            f"accuracy {row['accuracy']:.1%}, {result.solved:.1f}% solved without escape, "
            f"{result.home:.1f}% of robots home, at {result.excess:+.1f}% flowtime",
            soft_wrap=True,
        )
