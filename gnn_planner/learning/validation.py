"""How a policy fares beside the expert, in figures that mean something even if no crowd all gets home."""

from typing import NamedTuple

from gnn_planner.learning.episodes import Episode
from gnn_planner.learning.labelling import roll_out
from gnn_planner.planner.model import Model
from gnn_planner.world.grid import Paths, distances_to
from gnn_planner.world.metrics import score_paths

_PATIENCE = 2  # a run may last this many times as long as the expert's, and as crossing the map takes


class Validation(NamedTuple):
    """Percentages."""

    solved: float  # of the cases
    home: float  # of the robots
    excess: float  # flowtime over the expert's, on all the cases


def validate(model: Model, episodes: list[Episode]) -> Validation:
    limits = [_PATIENCE * (len(episode.paths) + max(episode.blocked.shape)) for episode in episodes]
    runs = roll_out(model, [episode.scenario() for episode in episodes], max(limits))
    ours = [run.paths[: limit + 1] for run, limit in zip(runs, limits, strict=True)]
    are_home = [
        (paths[-1] == episode.goals).all(axis=1) for episode, paths in zip(episodes, ours, strict=True)
    ]
    experts = sum(_flowtime(episode, episode.paths) for episode in episodes)
    return Validation(
        solved=100 * sum(map(all, are_home)) / len(episodes),
        home=100 * sum(map(sum, are_home)) / sum(map(len, are_home)),
        excess=100 * (sum(map(_flowtime, episodes, ours)) / experts - 1),
    )


def _flowtime(episode: Episode, paths: Paths) -> int:
    """A robot that is not home costs the whole run, and the steps that it still has to go."""
    ends = zip(paths[-1].tolist(), episode.goals.tolist(), strict=True)
    to_go = (
        distances_to(episode.blocked, goal, episode.closed)[tuple(end)] for end, goal in ends if end != goal
    )
    return score_paths(paths, episode.goals).cost + sum(map(int, to_go))
