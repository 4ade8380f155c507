"""Training samples a CPU second on one core: `default` against the paper's network in plain fp32 torch.

    python benchmarks/training_speed.py [--samples N]

A sample is one robot at one step that the network is run on. The networks take turns, so that they meet
the same load.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import torch
from torch import nn

from gnn_planner.learning.cluster import Cluster
from gnn_planner.learning.episodes import load_episodes
from gnn_planner.learning.labelling import Shard, write_shard
from gnn_planner.learning.learner import Learner
from gnn_planner.learning.paper_network import PaperNetwork
from gnn_planner.learning.recipe import Recipe, read_recipe
from gnn_planner.learning.replay import Batch, make_batches
from gnn_planner.planner.model import GREEDY
from gnn_planner.resources import share_path

TURNS = 5
CASES = 30
AUTHORS_BATCH = 640  # 64 teams of 10
Step = Callable[[Batch], object]


def trainers_step(recipe: Recipe) -> Step:
    learner = Learner(recipe, Cluster())
    return lambda batch: learner.step(batch, 0.5)


def plain_step(recipe: Recipe) -> Step:
    """Stock layers in the published order, and stock Adam."""
    network = PaperNetwork(recipe.network)
    blocks, depth = [], 3
    for index, channels in enumerate(recipe.network.channels):
        blocks += [nn.Conv2d(depth, channels, 3, padding=1), nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
        blocks += [] if index % 2 else [nn.MaxPool2d(2)]
        depth = channels
    network.cnn = nn.Sequential(*blocks, *network.cnn[-3:])
    adam = torch.optim.Adam(network.parameters())

    def step(batch: Batch) -> None:
        *inputs, moves = map(torch.from_numpy, batch)
        adam.zero_grad()
        nn.functional.cross_entropy(network(*inputs), moves).backward()
        adam.step()

    return step


class Contender:
    def __init__(self, recipe: Recipe, step: Step) -> None:
        self._recipe, self._step, self._rng = recipe, step, np.random.default_rng(0)
        with TemporaryDirectory() as folder:
            shard = Shard(Path(folder) / "cases.npz", (0,), CASES, GREEDY)
            write_shard(recipe, {}, shard)
            self._episodes = load_episodes(shard.path)
        self.turn(2 * recipe.batch)  # loads kernels

    def turn(self, samples: int) -> tuple[float, float]:
        """CPU seconds a sample: to rebuild observations from paths, and to take gradient steps."""
        recipe, began = self._recipe, time.process_time()
        batches = list(make_batches(self._episodes, recipe, recipe.batch, self._rng))
        replay = (time.process_time() - began) / sum(len(batch.moves) for batch in batches)
        chosen = [batches[index % len(batches)] for index in range(max(samples // recipe.batch, 1))]
        began = time.process_time()
        for batch in chosen:
            self._step(batch)
        return replay, (time.process_time() - began) / sum(len(batch.moves) for batch in chosen)


@click.command(help=__doc__)
@click.option("--samples", default=40_000, help="For each network.")
def main(samples: int) -> None:
    torch.set_num_threads(1)
    default, paper = (
        read_recipe(share_path("config", "train", f"{name}.yaml")) for name in ("default", "paper")
    )
    contenders = {
        f"`paper`, plain torch, batch {AUTHORS_BATCH}": Contender(
            replace(paper, batch=AUTHORS_BATCH), plain_step(paper)
        ),
        f"`paper`, plain torch, batch {paper.batch}": Contender(paper, plain_step(paper)),
        "`paper`, this trainer": Contender(paper, trainers_step(paper)),
        "`default`, this trainer": Contender(default, trainers_step(default)),
    }
    turns = [[contender.turn(samples // TURNS) for contender in contenders.values()] for _ in range(TURNS)]
    replay, steps = np.median(turns, axis=0).T
    rates = np.stack([1 / steps, 1 / (steps + replay)], axis=1)
    print("| Network | Gradient steps alone | With replay |\n|---|---|---|")
    for name, rate, ratio in zip(contenders, rates, rates / rates[:2].max(axis=0), strict=True):
        print(f"| {name} | {rate[0]:,.0f} ({ratio[0]:.2f}x) | {rate[1]:,.0f} ({ratio[1]:.2f}x) |")


if __name__ == "__main__":
    main()
