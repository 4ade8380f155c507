"""Improves the next few steps of given routes, by large neighbourhood search (Jiang et al. 2024).

The work follows the robots and the window, not the map or the whole run, so it suits
lifelong runs. A route is judged by its loss: what its moves cost beyond the fall in cost-to-go.
Cells are numbered row by row. No robots swap or rotate.
"""

from typing import NamedTuple

import numpy as np

from gnn_planner.search.kernels import NONE, Ints, RandomState, inlined, kernel, random_below, subkernel

_MAX_GROUP = 8
_MAX_LOSS = 255  # of one route that is searched for
_MAX_NODES = 600
_CELL, _STEP, _LEG, _PARENT, _NEXT = range(5)


class Window(NamedTuple):
    """A robot makes for the goal of its first leg, and then for the second's, where it stays."""

    weights: Ints  # (graphs, cells, 5) what each move costs; 0 if it cannot be made
    offsets: Ints  # (5,) what each move adds to a cell's number
    graphs: Ints  # (robots,) each robot's row of `weights`
    goals: Ints  # (robots, 2)
    costs: Ints  # (robots, 2, cells) to go to each


class _Workspace(NamedTuple):
    occupants: Ints  # (cells, steps + 1)
    losses: Ints  # (robots,)
    group: Ints  # the robots being replanned
    trial: Ints  # their new routes, in the group's order
    trial_losses: Ints
    nodes: Ints  # of one search, in buckets by loss
    newest: Ints  # each bucket's last node. Left clean
    least: Ints  # (cells, steps + 1, legs) the least loss found. Left clean


def improve_window(window: Window, routes: Ints, rng: RandomState, nodes: int) -> int:
    """Changes `routes`, (robots, steps + 1), searching about that many `nodes`. Returns their loss."""
    cells, (robots, length) = window.weights.shape[1], routes.shape
    work = _Workspace(
        occupants=np.full((cells, length), NONE, np.int16),
        losses=np.zeros(robots, np.int64),
        group=np.empty(_MAX_GROUP, np.int64),
        trial=np.empty((_MAX_GROUP, length), np.int32),
        trial_losses=np.empty(_MAX_GROUP, np.int64),
        nodes=np.empty((_MAX_NODES + 5, 5), np.int32),
        newest=np.full(_MAX_LOSS, NONE, np.int32),
        least=np.full((cells, length, 2), _MAX_LOSS, np.uint8),
    )
    return _improve(window, routes, work, rng, nodes)


@kernel
def _improve(window: Window, routes: Ints, work: _Workspace, rng: RandomState, nodes: int) -> int:
    total = 0
    for robot in range(len(routes)):
        _mark(work, routes[robot], robot)
        work.losses[robot] = _route_loss(window, robot, routes[robot])
        total += work.losses[robot]
    while nodes > 0 and total > 0:
        size = _choose_group(window, routes, work, rng)
        gain, used = _replan_group(window, routes, work, size)
        total, nodes = total - gain, nodes - used - size * routes.shape[1] // 2
    return total


@inlined
def _mark(work: _Workspace, route: Ints, robot: int) -> None:
    for step in range(len(route)):
        work.occupants[np.uint32(route[step]), step] = robot


@inlined
def _move_loss(window: Window, robot: int, leg: int, cell: int, move: int) -> int:
    """Past _MAX_LOSS if the move cannot be made."""
    weight, costs = window.weights[window.graphs[robot], np.uint32(cell), move], window.costs[robot, leg]
    if weight == 0:
        return _MAX_LOSS + 1
    return int(np.int64(weight) + costs[np.uint32(cell + window.offsets[move])] - np.int64(costs[cell]))


@subkernel
def _route_loss(window: Window, robot: int, route: Ints) -> int:
    leg, last_goal, loss, lost_by_arrival = 0, window.goals[robot, 1], 0, 0
    for step in range(1, len(route)):
        move = 0
        while route[step - 1] + window.offsets[move] != route[step]:
            move += 1
        loss += _move_loss(window, robot, leg, route[step - 1], move)
        if move or not (leg and route[step] == last_goal):
            lost_by_arrival = loss
        leg |= route[step] == window.goals[robot, 0]
    return lost_by_arrival


@subkernel
def _choose_group(window: Window, routes: Ints, work: _Workspace, rng: RandomState) -> int:
    """Fill `work.group` with a delayed robot, robots in its way, and robots in theirs. Returns how many."""
    group, length = work.group, routes.shape[1]
    group[0] = random_below(rng, len(routes))
    while work.losses[group[0]] == 0:
        group[0] = random_below(rng, len(routes))
    size, wanted = 1, 2 + random_below(rng, _MAX_GROUP - 1)
    for _ in range(wanted):
        robot = group[random_below(rng, size)]
        first, leg = random_below(rng, length - 1) * random_below(rng, 2), 0
        for step in range(1, first + 1):
            leg |= routes[robot, step] == window.goals[robot, 0]
        cell = np.int64(routes[robot, first])
        for step in range(first + 1, min(first + 6, length)):
            best, least, noise = 0, _MAX_LOSS, random_below(rng, 1 << 30)
            for move in range(5):
                loss = 8 * _move_loss(window, robot, leg, cell, move) + (noise >> 6 * move & 63)
                if loss < least:
                    best, least = move, loss
            cell += window.offsets[best]
            leg |= cell == window.goals[robot, 0]
            other = work.occupants[cell, step]
            other = work.occupants[cell, step - 1] if other == NONE else other
            for member in group[:size]:
                other = NONE if other == member else other
            if other != NONE and size < wanted:
                group[size] = other
                size += 1
    for place in range(random_below(rng, 2), size - 1):  # Half the time the delayed robot goes first.
        swapped = place + random_below(rng, size - place)
        group[place], group[swapped] = group[swapped], group[place]
    return size


@subkernel
def _replan_group(window: Window, routes: Ints, work: _Workspace, size: int) -> tuple[int, int]:
    """Keep the new routes only if they lose less. Returns how much less, and the nodes used."""
    group, gain, used, planned = work.group[:size], 0, 0, 0
    for robot in group:
        _mark(work, routes[robot], NONE)
        gain += work.losses[robot]
    for robot in group:
        limit, route = min(gain, _MAX_LOSS), work.trial[planned]
        loss, nodes = _search(window, robot, routes[robot], work, limit, route)
        used += nodes
        if loss == NONE:
            break
        _mark(work, route, robot)
        work.trial_losses[planned], gain, planned = loss, gain - loss, planned + 1
    for place in range(planned):
        if planned < size:
            _mark(work, work.trial[place], NONE)
        else:
            work.losses[group[place]] = work.trial_losses[place]
            for step in range(routes.shape[1]):
                routes[group[place], step] = work.trial[place, step]
    for robot in group:
        _mark(work, routes[robot], robot)
    return gain if planned == size else 0, used


@subkernel
def _search(
    window: Window, robot: int, old: Ints, work: _Workspace, limit: int, route: Ints
) -> tuple[int, int]:
    """A* through space and time for a `route` that loses under `limit`. Its loss or NONE, and the nodes used.

    Ties go to the `old` route's moves, so that routes change only where that gains.
    """
    nodes, newest, least, occupants = work.nodes, work.newest, work.least, work.occupants
    last_step, last_goal = len(old) - 1, window.goals[robot, 1]
    free_from = last_step + 1
    while free_from and occupants[last_goal, free_from - 1] == NONE:
        free_from -= 1
    if limit <= 0:
        return NONE, 0
    nodes[0, _CELL], nodes[0, _STEP], nodes[0, _LEG], nodes[0, _NEXT] = old[0], 0, 0, NONE
    newest[0], loss, used, end, turn = 0, 0, 1, NONE, 0
    while loss < limit and used < _MAX_NODES:
        node = newest[loss]
        if node == NONE:
            loss += 1
            continue
        newest[loss] = nodes[node, _NEXT]
        cell, step, leg = nodes[node, _CELL], nodes[node, _STEP], nodes[node, _LEG]
        if least[cell, step, leg] < loss:
            continue
        if step == last_step or (leg and cell == last_goal and step >= free_from):
            end = node
            break
        while old[step] + window.offsets[turn] != old[step + 1]:
            turn = (turn + 1) % 5
        for later in range(turn + 1, turn + 6):  # The last one added is followed first.
            move = later - 5 if later >= 5 else later
            onward, total = cell + window.offsets[move], loss + _move_loss(window, robot, leg, cell, move)
            if total >= limit or occupants[np.uint32(onward), step + 1] != NONE:
                continue
            next_leg = leg | (onward == window.goals[robot, 0])
            if total < least[onward, step + 1, next_leg] and not _closes_ring(
                window, work, step, cell, onward
            ):
                least[onward, step + 1, next_leg] = total
                nodes[used, _CELL], nodes[used, _STEP], nodes[used, _LEG] = onward, step + 1, next_leg
                nodes[used, _PARENT], nodes[used, _NEXT], newest[total] = node, newest[total], used
                used += 1
    for node in range(used):
        least[nodes[node, _CELL], nodes[node, _STEP], nodes[node, _LEG]] = _MAX_LOSS
    for bucket in range(limit):
        newest[bucket] = NONE
    if end == NONE:
        return NONE, used
    for step in range(last_step, -1, -1):
        end = nodes[end, _PARENT] if nodes[end, _STEP] > step else end
        route[step] = nodes[end, _CELL]
    return loss, used


@inlined
def _closes_ring(window: Window, work: _Workspace, step: int, cell: int, onward: int) -> bool:
    """Whether the robot that enters `cell` is followed by others, back to the one in `onward`."""
    if work.occupants[onward, step] == NONE:
        return False
    while cell != onward:
        follower = work.occupants[cell, step + 1]
        if follower == NONE:
            return False
        for move in range(1, 5):
            before = cell + window.offsets[move]
            if 0 <= before < len(work.occupants) and work.occupants[before, step] == follower:
                break
        cell = before
    return True
