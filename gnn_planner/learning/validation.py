"""How a policy fares beside the expert, in figures that mean something even if no crowd all gets home."""

from typing import NamedTuple

from gnn_planner.learning.episodes import Episode
from gnn_planner.learning.labelling import roll_out
from gnn_planner.planner.model import Model
from gnn_planner.world.grid import Paths, distances_to
from gnn_planner.world.metrics import score_paths

_PATIENCE = 2  # a run may last this many times as long as the expert's longest


class Validation(NamedTuple):
    """Percentages."""

    solved: float  # of the cases
    home: float  # of the robots
    excess: float  # flowtime over the expert's, on all the cases


def validate(model: Model, episodes: list[Episode]) -> Validation:
    steps = _PATIENCE * max(len(episode.paths) for episode in episodes)
    runs = roll_out(model, [episode.scenario() for episode in episodes], steps)
    ours = sum(_flowtime(episode, run.paths) for episode, run in zip(episodes, runs, strict=True))
    experts = sum(_flowtime(episode, episode.paths) for episode in episodes)
    return Validation(
        solved=100 * sum(run.score.solved for run in runs) / len(runs),
        home=100 * sum(run.score.home for run in runs) / sum(run.scenario.robots for run in runs),
        excess=100 * (ours / experts - 1),
    )


def _flowtime(episode: Episode, paths: Paths) -> int:
    """A robot that is not home costs the whole run, and the steps that it still has to go."""
    ends = zip(paths[-1].tolist(), episode.goals.tolist(), strict=True)
    to_go = (
        distances_to(episode.blocked, goal, episode.closed)[tuple(end)] for end, goal in ends if end != goal
    )
    return score_paths(paths, episode.goals).cost + sum(map(int, to_go))
