"""How good a run was."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gnn_planner.world.grid import Cells, Paths


@dataclass(frozen=True)
class Score:
    home: int  # robots on their goals in the last frame
    solved: bool
    cost: int  # flowtime: the sum of arrival steps
    makespan: int
    moves: int


def arrival_steps(paths: Paths, goals: Cells) -> NDArray[np.int64]:
    """The step of each robot's last arrival; the number of frames for one that does not end at home."""
    away = (paths != goals).any(axis=-1)
    return (away * np.arange(1, len(paths) + 1)[:, None]).max(axis=0)


def score_paths(paths: Paths, goals: Cells, max_steps: int | None = None) -> Score:
    """A robot that does not end at home costs `max_steps`, by default the length of the run."""
    arrivals = arrival_steps(paths, goals)
    home = arrivals < len(paths)
    costs = np.where(home, arrivals, len(paths) - 1 if max_steps is None else max_steps)
    return Score(
        home=int(home.sum()),
        solved=bool(home.all()),
        cost=int(costs.sum()),
        makespan=int(costs.max()),
        moves=int(np.diff(paths, axis=0).any(axis=-1).sum()),
    )
