"""How good a run was."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gnn_planner.world.grid import Cells, Paths


@dataclass(frozen=True)
class Score:
    home: int  # robots on their goals at the end
    solved: bool
    cost: int  # flowtime: the sum of arrival steps
    makespan: int
    moves: int


def arrival_steps(paths: Paths, goals: Cells) -> NDArray[np.int64]:
    """The step of each robot's last arrival; the paths' length for one that does not end at home."""
    away = _differ(paths, goals)
    return np.where(away.any(axis=0), len(paths) - away[::-1].argmax(axis=0), 0)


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
        moves=int(np.count_nonzero(_differ(paths[1:], paths[:-1]))),
    )


def _differ(cells: np.ndarray, others: np.ndarray) -> NDArray[np.bool_]:
    """Many times quicker than `any` over an axis of two."""
    unequal = np.not_equal(cells, others)
    return unequal[..., 0] | unequal[..., 1]
