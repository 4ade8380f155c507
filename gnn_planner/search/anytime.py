"""A first solution from LaCAM*, improved by large neighbourhood search."""

from gnn_planner.search.kernels import TICKS_PER_UNIT, Ints, random_state
from gnn_planner.search.lacam import LaCAM
from gnn_planner.search.lns import Annealer
from gnn_planner.search.problem import build_problem, route_cost, to_paths
from gnn_planner.world.grid import Blocked, Cells, Paths

_HOTTEST, _COLDEST = 2.0, 0.2  # steps
_FEW_ROBOTS = 6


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
) -> Paths | None:
    """Paths with a low sum of last arrivals, or None if there are none or the search budget runs out.

    Budgets count work, never time, so equal arguments give equal paths. A unit is about a microsecond:
    some 20 robots moved by PIBT, or 20 steps of one robot's search on a 20x20 map. `search_budget` is for
    the first solution and `refine_budget` for improving it, which stops early at the lower bound.
    A robot that starts on its goal and is moved costs its `sunk`, (robots,), on top of its arrival.
    """
    problem = build_problem(blocked, starts, goals, rotations, sunk)
    if problem is None:
        return None
    rng = random_state(seed)
    search_ticks, ticks = int(search_budget) * TICKS_PER_UNIT, int(refine_budget) * TICKS_PER_UNIT
    rewire_ticks = ticks // 2 if len(starts) <= _FEW_ROBOTS else 0
    search = LaCAM(problem, rng, search_ticks + rewire_ticks)
    search.run(search_ticks)
    if not search.solved:
        return None
    routes = search.routes()
    if rewire_ticks:
        ticks -= search.run(rewire_ticks)
        routes = min(routes, search.routes(), key=lambda routes: route_cost(problem, routes))
    annealer = Annealer(problem, routes, rng)
    slices = min(-(-ticks // 1_000_000), 24)
    for index in range(slices):
        if annealer.finished:
            break
        annealer.run(ticks // slices, _HOTTEST * (_COLDEST / _HOTTEST) ** ((index + 1) / slices))
    return to_paths(problem, annealer.best)
