"""Datasets. They store paths; observations are rebuilt by replaying them."""

import functools
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gnn_planner.learning.storage import load_arrays, save_arrays
from gnn_planner.planner.guidance import derive_guidance
from gnn_planner.planner.weighted_search import Weights
from gnn_planner.world.grid import MOVES, Blocked, Cells, ClosedMoves, Paths
from gnn_planner.world.layout import Layout
from gnn_planner.world.scenario import Scenario

FORMAT_VERSION = 3  # 2 has no later goals, and 1 no closed moves either
_KINDS = {
    "blocked": np.bool_,
    "closed": np.uint8,
    "goals": np.int16,
    "paths": np.int16,
    "later_goals": np.int16,
}


@dataclass(frozen=True, eq=False)
class Episode:
    blocked: Blocked
    closed: ClosedMoves
    goals: Cells
    paths: Paths
    expert_from: int  # the steps before this are a policy's own, and only set the scene
    # Lifelong only, (goals, robots, 2): a robot takes its next one in the step after it reaches a goal.
    later_goals: Cells = field(default_factory=lambda: np.empty((0, 0, 2), np.int32))
    turned_from: "tuple[Episode, int] | None" = None  # and by which symmetry

    @functools.cached_property
    def guidance(self) -> Weights | None:
        """A turned episode has its original's, turned: a mended run followed those, and not its own map's."""
        if self.turned_from is None:
            return derive_guidance(self.blocked, self.closed)
        original, symmetry = self.turned_from
        if original.guidance is None:
            return None
        graphs = _turn_map(np.moveaxis(original.guidance, 0, -1), symmetry)
        return np.moveaxis(graphs[:, :, _moves_before(symmetry)], -1, 0)

    @functools.cached_property
    def samples(self) -> int:
        """How many of the expert's moves are those of travellers."""
        away = (self.paths[self.expert_from : -1] != self.goals).any(axis=-1)
        return away.size if len(self.later_goals) else int(away.sum())

    def scenario(self) -> Scenario:
        return Scenario("episode", Layout.plain(self.blocked, closed=self.closed), self.paths[0], self.goals)

    def transformed(self, symmetry: int) -> "Episode":
        """One of the grid's eight symmetries: bits 0 and 1 flip an axis each, bit 2 swaps them."""
        goals, paths, later_goals = (
            _turn_cells(cells, self.blocked.shape, symmetry)
            for cells in (self.goals, self.paths, self.later_goals)
        )
        bits = _turn_map(self.closed, symmetry)[..., None] >> _moves_before(symmetry) & 1
        blocked, closed = _turn_map(self.blocked, symmetry), (bits << np.arange(5)).sum(-1, np.uint8)
        return Episode(blocked, closed, goals, paths, self.expert_from, later_goals, (self, symmetry))


def _turn_map(values: np.ndarray, symmetry: int) -> np.ndarray:
    """The first two axes are rows and columns."""
    flipped = np.flip(values, tuple(axis for axis in range(2) if symmetry >> axis & 1))
    return flipped.swapaxes(0, 1) if symmetry & 4 else flipped


def _turn_cells(cells: Cells, shape: tuple[int, ...], symmetry: int) -> Cells:
    flipped = np.where([symmetry & 1, symmetry & 2], np.subtract(shape, 1) - cells, cells).astype(np.int32)
    return flipped[..., ::-1] if symmetry & 4 else flipped


def _moves_before(symmetry: int) -> np.ndarray:
    """For each move, the one that the symmetry turns into it."""
    turned = _turn_cells(MOVES, (1, 1), symmetry)
    return (MOVES[:, None] == turned).all(axis=-1).argmax(axis=1)


def save_episodes(path: Path, episodes: list[Episode]) -> None:
    """`sizes` has a row an episode: height, width, steps + 1, robots, expert_from, later goals.

    The rest is flat.
    """
    sizes = [
        (*one.blocked.shape, *one.paths.shape[:2], one.expert_from, len(one.later_goals)) for one in episodes
    ]
    arrays = {"sizes": np.array(sizes, np.int64).reshape(-1, 6)}
    for name, kind in _KINDS.items():
        parts = [getattr(episode, name).ravel() for episode in episodes]
        arrays[name] = np.concatenate([np.empty(0, kind), *parts]).astype(kind)
    save_arrays(path, FORMAT_VERSION, arrays, compress=True)


def load_episodes(path: Path) -> list[Episode]:
    arrays = load_arrays(path, FORMAT_VERSION)
    heights, widths, lengths, robots, expert_from, *more = arrays["sizes"].T
    legs = more[0] if more else np.zeros_like(robots)
    later = np.split(
        arrays.get("later_goals", np.empty(0, np.int16)).reshape(-1, 2), np.cumsum(legs * robots)
    )
    maps = np.split(arrays["blocked"], np.cumsum(heights * widths))
    closed = np.split(
        arrays.get("closed", np.zeros(len(arrays["blocked"]), np.uint8)), np.cumsum(heights * widths)
    )
    goals = np.split(arrays["goals"].reshape(-1, 2), np.cumsum(robots))
    paths = np.split(arrays["paths"].reshape(-1, 2), np.cumsum(lengths * robots))
    return [
        Episode(
            maps[i].reshape(heights[i], -1),
            closed[i].reshape(heights[i], -1),
            goals[i],
            paths[i].reshape(lengths[i], -1, 2),
            int(expert_from[i]),
            later[i].reshape(legs[i], robots[i] if legs[i] else 0, 2),
        )
        for i in range(len(lengths))
    ]
