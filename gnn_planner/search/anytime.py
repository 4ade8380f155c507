"""A first solution from LaCAM*, improved by large neighbourhood search."""

from gnn_planner.search.budget import Budget
from gnn_planner.search.kernels import Ints, RandomState, random_state
from gnn_planner.search.lacam import LaCAM
from gnn_planner.search.lns import DESCENT, refine
from gnn_planner.search.problem import Problem, build_problem, route_cost, to_paths, to_routes
from gnn_planner.world.grid import Blocked, Cells, ClosedMoves, Paths


def plan_paths(
    blocked: Blocked,
    starts: Cells,
    goals: Cells,
    *,
    seed: int,
    search_budget: int,
    refine_budget: int,
    rotations: bool = False,
    sunk: Ints | None = None,
    closed: ClosedMoves | None = None,
) -> Paths | None:
    """Paths with a low sum of last arrivals, or None if there are none or the search budget runs out.

    Budgets count work, never time, so equal arguments give equal paths. A unit is about a microsecond:
    some 20 robots moved by PIBT, or 20 steps of one robot's search on a 20x20 map. `search_budget` is for
    the first solution and `refine_budget` for improving it, which stops early at the lower bound.
    A robot that starts on its goal and is moved costs its `sunk`, (robots,), on top of its arrival.
    """
    problem = build_problem(blocked, starts, goals, rotations, sunk, closed)
    if problem is None:
        return None
    rng, finding, improving = random_state(seed), Budget(search_budget), Budget(refine_budget)
    search = LaCAM(problem, rng, finding.ticks + improving.ticks)
    search.run(finding)
    return to_paths(problem, improve(problem, search, rng, improving)) if search.solved else None


def mend_paths(blocked: Blocked, paths: Paths, *, seed: int, budget: int, closed: ClosedMoves) -> Paths:
    """Legal `paths` that end on the goals, changed where that gains. The rest is as in `plan_paths`."""
    problem = build_problem(blocked, paths[0], paths[-1], False, None, closed)
    assert problem is not None
    routes = refine(problem, to_routes(problem, paths), random_state(seed), Budget(budget), DESCENT)
    return to_paths(problem, routes)


def improve(problem: Problem, search: LaCAM, rng: RandomState, budget: Budget) -> Ints:
    """Better routes than those of a solved search, (robots, steps + 1)."""
    first = search.routes()
    if route_cost(problem, first) == problem.shortest.sum():
        return first
    # Joint search finds the manoeuvres that a few robots need in a tight spot; LNS is better for many.
    share = min(0.5, (12 / len(first)) ** 2)
    search.run(budget.part(share))
    routes = min(first, search.routes(), key=lambda routes: route_cost(problem, routes))
    return refine(problem, routes, rng, budget.part(1))
