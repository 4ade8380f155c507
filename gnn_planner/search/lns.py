"""Large neighbourhood search (MAPF-LNS, Li et al. 2021), with simulated annealing.

Each round takes out a delayed robot and some robots in its way, and replans them one after another.
"""

import math
from typing import NamedTuple

import numpy as np

from gnn_planner.search.budget import Budget
from gnn_planner.search.kernels import (
    NONE,
    Bits,
    Ints,
    RandomState,
    copy_into,
    inlined,
    kernel,
    random_below,
    subkernel,
)
from gnn_planner.search.problem import Problem, is_open, route_arrivals, route_cost
from gnn_planner.search.wavefront import barred, earliest_arrival, mark_route, trace_back
from gnn_planner.world.grid import WAIT

MAX_BYTES = 2**30
# At the start and at the end, a loss of this many steps is accepted with a chance of 1 / e.
ANNEALING, DESCENT = (5.0, 0.4), (0.3, 0.1)
_MAX_GROUP = 12
_ORDERS_TRIED = 4
_SPARE_STEPS = 12  # how far one slice may lengthen the plan
_NEVER = 2**31 - 1


class _Plan(NamedTuple):
    routes: Ints  # (robots, horizon), each valid up to its arrival
    arrivals: Ints  # (robots,)


class _Workspace(NamedTuple):
    timetable: Bits  # (horizon, words, 5)
    waves: Bits  # (horizon, words)
    group: Ints  # the robots being replanned
    trial: _Plan  # their new routes, in the group's order
    shunned: Ints  # (cells,) when a robot of the group that has no route yet could be home there
    unsaved: Ints  # (robots,) 1 where the current route is not the best plan's


def refine(
    problem: Problem, routes: Ints, rng: RandomState, budget: Budget, heat: tuple[float, float] = ANNEALING
) -> Ints:
    """The cheapest routes found, (robots, steps + 1). Stops at the lower bound, or past MAX_BYTES."""
    hottest, coldest = heat
    best, least = routes, route_cost(problem, routes)
    while least > problem.shortest.sum() and (ticks := budget.next_slice()):
        arrivals = route_arrivals(problem, routes)
        horizon = arrivals.max() + 1 + _SPARE_STEPS
        if 6 * horizon * problem.free_bits.nbytes > MAX_BYTES:
            break
        plan = _Plan(routes.take(np.arange(horizon), axis=1, mode="clip"), arrivals)
        saved = _Plan(plan.routes.copy(), arrivals.copy())
        hot, cold = (hottest * (coldest / hottest) ** budget.share_used(ahead) for ahead in (0, ticks))
        cost = _anneal(problem, plan, saved, _new_workspace(problem, horizon), rng, ticks, hot, cold)
        budget.spend(ticks)
        routes = _parked(problem, plan)
        if cost <= least:
            best, least = _parked(problem, saved), cost
    return best


def _new_workspace(problem: Problem, horizon: int) -> _Workspace:
    return _Workspace(
        timetable=np.zeros((horizon, len(problem.free_bits), 5), np.uint64),
        waves=np.empty((horizon, len(problem.free_bits)), np.uint64),
        group=np.empty(_MAX_GROUP, np.int64),
        trial=_Plan(np.empty((_MAX_GROUP, horizon), np.int32), np.empty(_MAX_GROUP, np.int32)),
        shunned=np.full(len(problem.exits), _NEVER, np.int32),
        unsaved=np.zeros(len(problem.starts), np.uint8),
    )


def _parked(problem: Problem, plan: _Plan) -> Ints:
    steps = np.arange(plan.arrivals.max() + 1)
    return np.where(steps < plan.arrivals[:, None], plan.routes[:, : len(steps)], problem.goals[:, None])


@kernel
def _anneal(
    problem: Problem,
    plan: _Plan,
    best: _Plan,
    work: _Workspace,
    rng: RandomState,
    ticks: int,
    hot: float,
    cold: float,
) -> int:
    """Changes `plan`, keeps the cheapest plan seen in `best`, and returns its cost."""
    robots, bound, delay = len(plan.arrivals), 0, 0
    for robot in range(robots):
        mark_route(work.timetable, plan.routes[robot], plan.arrivals[robot], True)
        bound += problem.shortest[robot]
        delay += _delay(problem, robot, plan.arrivals[robot])
    least, left = delay, ticks
    while left > 0 and delay > 0:
        size = _choose_group(problem, plan, work, rng)
        temperature = cold * (hot / cold) ** (left / ticks)
        tolerance = int(-temperature * math.log((1 + random_below(rng, 1 << 30)) / (1 << 30)))
        left -= 100 * size + 2 * robots
        for _ in range(_ORDERS_TRIED):
            planned, change, used = _replan_group(problem, plan, work, size, tolerance, rng)
            delay, left = delay + change, left - used
            if planned == size or planned == 0:
                break
            for place in range(planned, random_below(rng, planned), -1):  # Whoever failed goes earlier.
                work.group[place], work.group[place - 1] = work.group[place - 1], work.group[place]
        if delay < least:
            least = delay
            for robot in range(robots):
                if work.unsaved[robot]:
                    work.unsaved[robot] = 0
                    _set_route(best, robot, plan.routes[robot], plan.arrivals[robot])
    return bound + least


@inlined
def _delay(problem: Problem, robot: int, arrival: int) -> int:
    return arrival + problem.sunk[robot] - problem.shortest[robot] if arrival else 0


@inlined
def _set_route(plan: _Plan, robot: int, route: Ints, arrival: int) -> None:
    plan.arrivals[robot] = arrival
    copy_into(plan.routes[robot], route, arrival + 1)


@subkernel
def _choose_group(problem: Problem, plan: _Plan, work: _Workspace, rng: RandomState) -> int:
    """Fill `work.group` with a delayed robot, robots in its way, and robots in theirs. Returns how many."""
    group, robots = work.group, len(plan.arrivals)
    group[0] = random_below(rng, robots)
    while plan.arrivals[group[0]] == problem.shortest[group[0]]:
        group[0] = random_below(rng, robots)
    size, wanted = 1, min(2 + random_below(rng, _MAX_GROUP - 1), robots)
    for _ in range(wanted):
        if size < wanted:
            size = _add_blockers(problem, plan, work, group[random_below(rng, size)], size, wanted, rng)
    for place in range(random_below(rng, 2), size - 1):  # Half the time the delayed robot goes first.
        other = place + random_below(rng, size - place)
        group[place], group[other] = group[other], group[place]
    return size


@inlined
def _add_blockers(
    problem: Problem, plan: _Plan, work: _Workspace, robot: int, size: int, wanted: int, rng: RandomState
) -> int:
    """Walk at random from the robot's route to its goal, no later than now, and add the robots met."""
    arrival, distances = plan.arrivals[robot], problem.distances[robot]
    first = random_below(rng, arrival) * random_below(rng, 2)
    cell, wanders = plan.routes[robot, first], random_below(rng, 2)
    for step in range(first + 1, min(arrival + 2, len(work.timetable))):
        before, best, noise = cell, NONE, random_below(rng, 1 << 30)
        for move in range(5):
            onward = before + problem.offsets[move]
            in_time = is_open(problem, before, move) & (step + distances[onward] <= max(arrival, step))
            merit = (noise >> 6 * move & 63) + (48 if wanders else 64) * (
                distances[onward] < distances[before]
            )
            if in_time and merit > best and (wanders or move or not distances[before]):
                best, cell = merit, onward
        # Whoever is in the cell, or is just leaving it.
        when = step if barred(work.timetable, step, cell, WAIT) else step - 1
        if barred(work.timetable, when, cell, WAIT) and not _is_among(plan, work.group, size, cell, when):
            other = 0
            while plan.routes[other, min(when, plan.arrivals[other])] != cell:
                other += 1
            work.group[size] = other
            size += 1
            if size == wanted:
                break
    return size


@inlined
def _is_among(plan: _Plan, group: Ints, size: int, cell: int, step: int) -> bool:
    found = False
    for robot in group[:size]:
        found |= plan.routes[robot, min(step, plan.arrivals[robot])] == cell
    return found


@subkernel
def _replan_group(
    problem: Problem, plan: _Plan, work: _Workspace, size: int, tolerance: int, rng: RandomState
) -> tuple[int, int, int]:
    """Keep the new routes if they cost at most `tolerance` more.

    Returns how many robots found a route, the change in cost and the ticks used.
    """
    timetable, trial, group = work.timetable, work.trial, work.group[:size]
    allowance, used, planned = tolerance, 0, 0
    for robot in group:
        mark_route(timetable, plan.routes[robot], plan.arrivals[robot], False)
        allowance += _delay(problem, robot, plan.arrivals[robot])
        work.shunned[problem.goals[robot]] = problem.shortest[robot]
        used += 2 * len(timetable) + 6 * plan.arrivals[robot]
    for robot in group:
        work.shunned[problem.goals[robot]] = _NEVER
        limit = min(max(problem.shortest[robot] + allowance - problem.sunk[robot], 0), len(timetable) - 1)
        arrival, ticks = earliest_arrival(problem, robot, timetable, work.waves, np.int64(0), limit)
        used += ticks
        if arrival == NONE:
            break
        route = trial.routes[planned]
        route[arrival], trial.arrivals[planned] = problem.goals[robot], arrival
        if not trace_back(problem, timetable, work.waves, route, arrival, work.shunned, rng):
            break
        mark_route(timetable, route, arrival, True)
        allowance -= _delay(problem, robot, arrival)
        planned += 1
    if planned == size:
        for place, robot in enumerate(group):
            _set_route(plan, robot, trial.routes[place], trial.arrivals[place])
            work.unsaved[robot] = 1
        return planned, tolerance - allowance, used
    for place in range(planned):
        mark_route(timetable, trial.routes[place], trial.arrivals[place], False)
    for robot in group:
        mark_route(timetable, plan.routes[robot], plan.arrivals[robot], True)
        work.shunned[problem.goals[robot]] = _NEVER
    return planned, 0, used
