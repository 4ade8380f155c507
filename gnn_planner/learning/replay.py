"""Replays episodes through the robots' own observer, and cuts the result into shuffled batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gnn_planner.learning.episodes import Episode
from gnn_planner.learning.recipe import Recipe
from gnn_planner.planner.belief import Beliefs
from gnn_planner.planner.features import NOBODY, choose_senders
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.observer import Observer
from gnn_planner.simulation.batch.stack import Stack, split_into_stacks
from gnn_planner.world.grid import Cell, moves_along
from gnn_planner.world.sensing import occlude

_MOST_STALE, _MOST_MISSING = 1.0, 0.3  # a bad radio draws its shares of links up to these


class Batch(NamedTuple):
    """One row for each robot awake at a step. All the robots of one step are in the same batch."""

    observations: np.ndarray  # (rows, size) int8
    senders: np.ndarray  # (rows, slots): rows, or -1
    offsets: np.ndarray  # (rows, slots)
    moves: np.ndarray  # (rows,): the expert's


def make_batches(
    episodes: list[Episode], recipe: Recipe, size: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """Batches of about `size` rows."""
    episodes = sorted(episodes, key=lambda episode: episode.blocked.size)
    scenarios = [episode.scenario() for episode in episodes]
    parts: list[tuple[Batch, np.ndarray]] = []
    rows = 0
    for part in split_into_stacks(scenarios):
        stack = Stack(scenarios[part], recipe.network.fov, recipe.network.r_comm)
        for samples, keys in _replay(episodes[part], stack, recipe, rng, rows):
            parts.append((samples, keys))
            rows += len(keys)
    whole = Batch(*map(np.concatenate, zip(*(samples for samples, _ in parts), strict=True)))
    keys = np.concatenate([keys for _, keys in parts])
    del parts
    order = np.argsort(keys, kind="stable")
    position = np.argsort(order)
    batches = max(1, round(rows / size))
    cuts = np.unique(np.searchsorted(keys[order], keys[order[np.arange(batches) * rows // batches]]))
    for first, chosen in zip(cuts, np.split(order, cuts[1:]), strict=True):
        senders = whole.senders[chosen]
        senders = np.where(senders < 0, -1, position[senders] - first)
        yield Batch(
            whole.observations[chosen], senders, whole.offsets[chosen].astype(np.int64), whole.moves[chosen]
        )


def _replay(
    episodes: list[Episode],
    stack: Stack,
    recipe: Recipe,
    rng: np.random.Generator,
    first_row: int,
) -> Iterator[tuple[Batch, np.ndarray]]:
    """Each step's samples, with sort keys that are equal for rows that must share a batch.

    On a bad radio, steps go in pairs, and the second hears some neighbours as they were at the first.
    """
    lengths = np.array([len(episode.paths) - 1 for episode in episodes])
    expert_from = np.array([episode.expert_from for episode in episodes])
    padded = [
        episode.paths[np.minimum(np.arange(lengths.max() + 1), len(episode.paths) - 1)]
        for episode in episodes
    ]
    paths = np.ascontiguousarray(np.concatenate(padded, axis=1), np.int32)
    bad = rng.random(len(episodes)) < recipe.bad_radio
    stale, missing = bad * rng.random((2, len(episodes))) * [[_MOST_STALE], [_MOST_MISSING]]
    occluded = rng.random(len(episodes)) < recipe.occlusion if recipe.occlusion else np.zeros_like(bad)
    observer, to_come = _new_observer(episodes, stack, recipe, occluded), _goals_to_come(episodes, stack)
    running, rows, keys = np.arange(len(stack.ids)), np.full(len(stack.ids), -1), rng.random(len(episodes))
    for step in range(lengths.max()):
        if not (going := step < lengths[stack.owners]).all():
            observer.keep(going)
            stack.keep(going)
            running, rows = running[going], rows[going]
        cells = paths[step, running]
        if step and to_come:
            for robot in np.flatnonzero((cells == observer.beliefs.maps.goals).all(axis=1)).tolist():
                if goals := to_come.get(running[robot]):
                    observer.beliefs.set_goal(robot, goals.pop())
        scans, links = stack.perceive(cells)
        occlude(scans, np.flatnonzero(occluded[stack.owners]))
        inbox = Inbox(stack.ids, cells, observer.announce(cells, scans), links)
        awake = observer.listen(cells, inbox)
        awake = awake[step >= expert_from[stack.owners[awake]]]
        earlier_rows, rows = rows, np.full(len(cells), -1)
        rows[awake] = first_row + np.arange(len(awake))
        first_row += len(awake)

        robots, offsets = choose_senders(awake, cells, rows >= 0, inbox, recipe.network.neighbours)
        owners, luck = stack.owners[awake], rng.random(robots.shape)
        late = (luck < stale[owners, None]) & (earlier_rows[robots] >= 0) & (step % 2 == 1)
        lost = (robots < 0) | (luck > 1 - missing[owners, None])
        senders = np.where(lost, -1, np.where(late, earlier_rows[robots], rows[robots]))
        offsets[lost] = NOBODY
        keys = np.where(bad & (step % 2 == 1), keys, rng.random(len(episodes)))
        moves = moves_along(paths[step : step + 2, running[awake]])[0]
        yield Batch(observer.observe(awake, cells, scans, inbox), senders, offsets, moves), keys[owners]


def _new_observer(episodes: list[Episode], stack: Stack, recipe: Recipe, occluded: np.ndarray) -> Observer:
    """The robots of `occluded` episodes know only the map's size and closed moves, and have no lanes."""
    maps = stack.robot_maps().copy()
    for index in np.flatnonzero(occluded).tolist():
        height, width = episodes[index].blocked.shape  # the walls beyond are the stack's padding
        maps[stack.owners == index, :height, :width] = False
    beliefs = Beliefs(
        stack.goals,
        maps,
        stack.robot_closed(),
        prior_map=True,
        guided=recipe.network.kind != "paper",
        floors=stack.owners,
        guidance=lambda floor: None if occluded[floor] else episodes[floor].guidance,
    )
    return Observer("paper" if recipe.network.kind == "paper" else "routes", beliefs)


def _goals_to_come(episodes: list[Episode], stack: Stack) -> dict[int, list[Cell]]:
    """For each robot of a lifelong episode, by its row in the stack. The next one is last."""
    firsts = np.flatnonzero(stack.ids == 0).tolist()
    return {
        first + robot: goals[::-1]
        for first, episode in zip(firsts, episodes, strict=True)
        for robot, goals in enumerate(episode.later_goals.swapaxes(0, 1).tolist())
    }
