"""Conflict-based search (Sharon et al. 2015) and its bounded form ECBS (Barer et al. 2014).

One search serves both: among the nodes that cost at most `weight` times the lower bound, it splits the one
with the fewest conflicts. A weight of 1 is optimal CBS. It prioritises conflicts, takes bypasses
(Boyarski et al. 2015) and reasons about rectangles and parked robots (target reasoning, Li et al. 2021).
"""

from typing import NamedTuple

import numpy as np

from gnn_planner.search.budget import Budget
from gnn_planner.search.conflicts import (
    CONFLICT_FIELDS,
    CYCLE,
    RECTANGLE,
    TARGET,
    Draft,
    lift_route,
    new_draft,
    survey_conflicts,
)
from gnn_planner.search.focal import LAYERS, Router, find_route, new_router
from gnn_planner.search.heap import peek, pop, push
from gnn_planner.search.kernels import NONE, Ints, RandomState, copy_into, inlined, kernel, subkernel
from gnn_planner.search.problem import Problem
from gnn_planner.search.rectangles import mark_barrier
from gnn_planner.search.wavefront import mark, mark_route, move_between
from gnn_planner.world.grid import WAIT

MAX_BYTES = 2**30  # for the tree, and again for the timetables
_SPARE_STEPS = 24
_TICKS_PER_NODE = 1000  # at least

# A node gives one robot a constraint and a new route. The first nodes are a chain with one route a robot.
# Constraints 0 to 4 bar a cell or a move at one step, as a timetable's planes do.
_NO_CONSTRAINT, _ARRIVE_LATER, _KEEP_OFF, _BAR_COLUMN, _BAR_ROW = range(5, 10)
_NODE_FIELDS = [
    *("parent", "robot", "constraint", "cell", "step"),
    *("stored_at", "arrival", "earliest"),  # of the new route
    *("cost", "earliest_sum", "bound", "closed"),  # of all the routes
    *CONFLICT_FIELDS,
]
_NODE = np.dtype([(name, np.int32) for name in _NODE_FIELDS])
# _CUT_BOUND is the least bound of any node dropped because its route passed the horizon.
_NODES, _STORED, _BOUND, _CUT_BOUND, _TICKS, _SPLITS = range(6)
_RUNNING, _SOLVED, _FULL, _NEEDS_HORIZON = range(4)
_INFINITY = 2**31 - 1


class _Tree(NamedTuple):
    nodes: np.ndarray  # of _NODE
    store: Ints  # (2, size) routes and their forced cells, end to end
    by_bound: Ints  # heap of the open nodes
    by_cost: Ints  # heap of those still too costly for...
    by_conflicts: Ints  # ...the heap of nodes that may be split
    sources: Ints  # (2, robots) the nodes whose routes are in the draft, and scratch
    counters: Ints
    weight: float


class SearchResult(NamedTuple):
    routes: Ints | None  # (robots, steps + 1)
    lower_bound: int
    full: bool  # it stopped at MAX_BYTES


def search_conflicts(problem: Problem, weight: float, rng: RandomState, budget: Budget) -> SearchResult:
    """Routes that cost at most `weight` times the lower bound. It cannot tell that there are none."""
    horizon = int(min(weight, 1.25) * problem.shortest.max()) + _SPARE_STEPS
    step_bytes = (10 + LAYERS) * problem.free_bits.nbytes + 24 * len(problem.starts)
    bound = int(problem.shortest.sum())
    while horizon * step_bytes <= MAX_BYTES:
        tree = _new_tree(problem, float(weight), horizon, budget.ticks)
        draft, router, state = new_draft(problem, horizon), new_router(problem, horizon), _RUNNING
        while state == _RUNNING and (ticks := budget.next_slice()):
            state = _search(problem, tree, draft, router, rng, ticks)
            budget.spend(int(tree.counters[_TICKS]))
        bound = max(bound, int(tree.counters[_BOUND]))
        if state != _NEEDS_HORIZON:
            return SearchResult(draft.routes if state == _SOLVED else None, bound, state == _FULL)
        horizon *= 2
    return SearchResult(None, bound, full=True)


def _new_tree(problem: Problem, weight: float, horizon: int, max_ticks: float) -> _Tree:
    robots = len(problem.starts)
    steps = (int(problem.shortest.sum()) // robots + horizon) // 2  # of a usual route
    children = int(min(max_ticks / _TICKS_PER_NODE, MAX_BYTES // (_NODE.itemsize + 3 * 8 + 2 * 4 * steps)))
    heaps = np.empty((3, 2 * robots + children + 1), np.int64)
    heaps[:, 0] = 0
    return _Tree(
        nodes=np.empty(2 * robots + children, _NODE),
        store=np.empty((2, 2 * robots * horizon + children * steps), np.int32),
        by_bound=heaps[0],
        by_cost=heaps[1],
        by_conflicts=heaps[2],
        sources=np.full((2, robots), NONE, np.int64),
        counters=np.array([0, 0, 0, _INFINITY, 0, 0], np.int64),
        weight=weight,
    )


@kernel
def _search(problem: Problem, tree: _Tree, draft: Draft, router: Router, rng: RandomState, ticks: int) -> int:
    nodes, counters, robots = tree.nodes, tree.counters, len(problem.starts)
    counters[_TICKS] = 0
    while counters[_TICKS] < ticks:
        # A split has at most one child for each robot.
        room = tree.store.shape[1] - counters[_STORED]
        if counters[_NODES] + robots > len(nodes) or room < robots * len(router.route):
            return _FULL
        if counters[_NODES] < robots:
            _extend_root(problem, tree, draft, router, rng)
            continue
        node = _next_node(tree)
        if node == NONE:
            return _NEEDS_HORIZON
        _load(tree, draft, router, node)
        if not nodes[node].conflicts:
            return _SOLVED
        _split(problem, tree, draft, router, node, rng)
    return _RUNNING


@inlined
def _extend_root(problem: Problem, tree: _Tree, draft: Draft, router: Router, rng: RandomState) -> None:
    robot = tree.counters[_NODES]
    node = _new_node(tree, robot - 1, robot, _NO_CONSTRAINT, 0, 0)
    _route_node(problem, tree, router, node, rng)
    _show(tree, draft, node)
    mark_route(router.traffic, draft.routes[robot], draft.arrivals[robot], True)
    if robot == len(problem.starts) - 1:
        root = tree.nodes[node]
        root.cost = root.earliest_sum = 0
        for link in range(robot + 1):
            root.cost += tree.nodes[link].arrival
            root.earliest_sum += tree.nodes[link].earliest
        root.bound = root.earliest_sum + survey_conflicts(problem, draft, root)
        _open(tree, node)


@inlined
def _open(tree: _Tree, node: int) -> None:
    record = tree.nodes[node]
    push(tree.by_bound, np.int64(record.bound), node)
    push(tree.by_cost, np.int64(max(record.cost, record.bound)), node)


@inlined
def _next_node(tree: _Tree) -> int:
    """Update the lower bound and take the node to split; NONE if the horizon may hide a better one."""
    nodes = tree.nodes
    while tree.by_bound[0] and nodes[peek(tree.by_bound)].closed:
        pop(tree.by_bound)
    if not tree.by_bound[0] or nodes[peek(tree.by_bound)].bound > tree.counters[_CUT_BOUND]:
        return NONE
    tree.counters[_BOUND] = nodes[peek(tree.by_bound)].bound
    while tree.by_cost[0]:
        record = nodes[peek(tree.by_cost)]
        # The margin covers rounding: each route alone is within the weight, so their sum must pass too.
        if max(record.cost, record.bound) > tree.weight * tree.counters[_BOUND] + 1e-6:
            break
        excess = min(record.cost - nodes[len(tree.sources[0]) - 1].earliest_sum, 2**18 - 1)
        push(tree.by_conflicts, min(record.conflicts, 2**18) * 2**18 + excess, pop(tree.by_cost))
    # Chasing few conflicts can leave the bound too low for any solution, so a long search takes turns.
    tree.counters[_SPLITS] += 1
    splits = tree.counters[_SPLITS]
    raises_bound = tree.weight > 1 and splits > 4 * len(tree.sources[0]) and splits % 2 == 0
    node = peek(tree.by_bound) if raises_bound else pop(tree.by_conflicts)
    while nodes[node].closed:
        node = pop(tree.by_conflicts)
    nodes[node].closed = True
    return node


@inlined
def _load(tree: _Tree, draft: Draft, router: Router, node: int) -> None:
    """Make the draft and the traffic those of the node."""
    shown, wanted = tree.sources[0], tree.sources[1]
    wanted[:] = NONE
    while node != NONE:
        robot = tree.nodes[node].robot
        if wanted[robot] == NONE:
            wanted[robot] = node
            if shown[robot] != node:
                lift_route(draft, router.traffic, np.int64(robot))
                _show(tree, draft, node)
                mark_route(router.traffic, draft.routes[robot], draft.arrivals[robot], True)
                tree.counters[_TICKS] += draft.routes.size // 4 + 200
        node = tree.nodes[node].parent


@subkernel
def _show(tree: _Tree, draft: Draft, node: int) -> None:
    """Put the node's own route in the draft."""
    record = tree.nodes[node]
    tree.sources[0, record.robot], draft.arrivals[record.robot] = node, record.arrival
    for plane, row in enumerate((draft.routes[record.robot], draft.forced[record.robot])):
        copy_into(row, tree.store[plane, record.stored_at :], record.arrival + 1)
        row[record.arrival + 1 :] = row[record.arrival]


@inlined
def _split(problem: Problem, tree: _Tree, draft: Draft, router: Router, node: int, rng: RandomState) -> None:
    """Open a child for each robot in the node's conflict, or a bypass in place of them all."""
    parent, first_child = tree.nodes[node], tree.counters[_NODES]
    kind, step, robot = parent.conflict_kind, parent.conflict_step, np.int64(parent.conflict_robot)
    while True:
        before, cell, constraint = draft.routes[robot, step - 1], draft.routes[robot, step], WAIT
        if kind == CYCLE:
            constraint = move_between(before, cell)
        elif kind == TARGET:
            constraint = _ARRIVE_LATER if robot == parent.conflict_robot else _KEEP_OFF
        elif kind == RECTANGLE:
            constraint, cell = (
                _BAR_COLUMN if robot == parent.conflict_robot else _BAR_ROW,
                parent.conflict_cell,
            )
        child = _new_node(tree, node, robot, constraint, cell, step)
        if not _evaluate(problem, tree, draft, router, child, rng):
            tree.counters[_NODES] -= 1
        elif _bypass(tree, draft, child):
            first_child = child
            break
        if robot == parent.conflict_robot:
            robot = parent.conflict_other
        elif kind != CYCLE or draft.routes[parent.conflict_robot, step - 1] == cell:
            break
        else:  # On round the rotation.
            robot = np.int64(0)
            while draft.routes[robot, step - 1] != cell:
                robot += 1
    for child in range(first_child, tree.counters[_NODES]):
        _open(tree, child)


@inlined
def _new_node(tree: _Tree, parent: int, robot: int, constraint: int, cell: int, step: int) -> int:
    record = tree.nodes[tree.counters[_NODES]]
    record.parent, record.robot, record.closed = parent, robot, False
    record.constraint, record.cell, record.step = constraint, cell, step
    tree.counters[_NODES] += 1
    return tree.counters[_NODES] - 1


@inlined
def _evaluate(
    problem: Problem, tree: _Tree, draft: Draft, router: Router, node: int, rng: RandomState
) -> bool:
    """Find the node's route, costs and conflicts, leaving the draft as it was. False if it has no route."""
    child = tree.nodes[node]
    parent, robot, source = tree.nodes[child.parent], np.int64(child.robot), tree.sources[0, child.robot]
    others_earliest = parent.earliest_sum - tree.nodes[source].earliest
    lift_route(draft, router.traffic, robot)
    found = _route_node(problem, tree, router, node, rng)
    mark_route(router.traffic, draft.routes[robot], draft.arrivals[robot], True)
    if not found:
        cut_bound = max(others_earliest + len(router.route), parent.bound)
        tree.counters[_CUT_BOUND] = min(tree.counters[_CUT_BOUND], cut_bound)
        return False
    child.cost = parent.cost - tree.nodes[source].arrival + child.arrival
    child.earliest_sum = others_earliest + child.earliest
    _show(tree, draft, node)
    child.bound = max(parent.bound, child.earliest_sum + survey_conflicts(problem, draft, child))
    _show(tree, draft, source)
    tree.counters[_TICKS] += 2 * draft.routes.size + _TICKS_PER_NODE
    return True


@inlined
def _bypass(tree: _Tree, draft: Draft, node: int) -> bool:
    """If the node's route has fewer conflicts and suits the parent, drop its constraint and say so."""
    child = tree.nodes[node]
    parent, earliest = tree.nodes[child.parent], tree.nodes[tree.sources[0, child.robot]].earliest
    if child.conflicts >= parent.conflicts or child.arrival > tree.weight * earliest:
        return False
    if child.cost > tree.weight * tree.counters[_BOUND]:
        return False
    child.constraint, child.earliest = _NO_CONSTRAINT, earliest
    child.earliest_sum, child.bound = parent.earliest_sum, parent.bound
    copy_into(tree.store[1, child.stored_at :], draft.forced[child.robot], child.arrival + 1)
    return True


@subkernel
def _route_node(problem: Problem, tree: _Tree, router: Router, node: int, rng: RandomState) -> bool:
    """Search for the node's route under its robot's constraints, and store it."""
    record = tree.nodes[node]
    soonest = _mark_constraints(problem, tree, router, node, True)
    arrival, earliest, ticks = find_route(problem, router, np.int64(record.robot), soonest, tree.weight, rng)
    _mark_constraints(problem, tree, router, node, False)
    tree.counters[_TICKS] += ticks
    record.stored_at, record.arrival, record.earliest = tree.counters[_STORED], arrival, earliest
    copy_into(tree.store[0, record.stored_at :], router.route, arrival + 1)
    copy_into(tree.store[1, record.stored_at :], router.forced, arrival + 1)
    tree.counters[_STORED] += arrival + 1
    return arrival != NONE


@inlined
def _mark_constraints(problem: Problem, tree: _Tree, router: Router, node: int, value: bool) -> int:
    """Enter or erase the constraints on the node's robot. Returns its soonest allowed arrival."""
    robot, soonest = tree.nodes[node].robot, 0
    while node >= len(tree.sources[0]):
        record = tree.nodes[node]
        node = record.parent
        if record.robot != robot or record.constraint == _NO_CONSTRAINT:
            continue
        if record.constraint == _ARRIVE_LATER:
            soonest = max(soonest, record.step + 1)
        elif record.constraint == _KEEP_OFF:
            for step in range(record.step, len(router.route)):
                mark(router.constraints, step, record.cell, WAIT, value)
        elif record.constraint >= _BAR_COLUMN:
            mark_barrier(
                problem, router.constraints, robot, record.cell, record.constraint == _BAR_COLUMN, value
            )
        else:
            mark(router.constraints, record.step, record.cell, record.constraint, value)
    return soonest
