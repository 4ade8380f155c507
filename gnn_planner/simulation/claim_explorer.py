"""Explores every behaviour of a few robots' real `Claims`, looking for two of them in one cell.

Time is in whole ticks. In any order, a robot may claim its next cell, give up, ask for grants, start, or
restart. Any message ever sent may reach anyone, at any time, any number of times or never. Each answer and
each start is made on an observation of any age up to three times the limit. A body shows in its new cell
as late as is allowed, may stall before it does, and arrives at any time from the fastest move on.
"""

import functools
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gnn_planner.traffic.claims import SIDES, Claims, Grant, Request
from gnn_planner.traffic.signals import Observation
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.grid import Cell
from gnn_planner.world.sensing import FREE, ROBOT

_MOVE, _SHOW, _AGE = 5, 1, 1
_OLDEST = 3  # ticks; observations older than _AGE must be refused
TICKS = Timing(fastest_move=_MOVE, show_time=_SHOW, scan_age=_AGE)  # the least whole move for these two
_REACH = 3
# The age from which each time that `Claims` remembers makes no more difference. The clock always reads 0.
_HORIZONS = {
    "started_at": _SHOW + _OLDEST + 1,
    "_booted_at": _MOVE,
    "_promised_at": _MOVE,
    "_asked_at": int(TICKS.grant_life) + 1,
    "_granted_at": int(TICKS.grant_life) + 1,
}


class Case(NamedTuple):
    routes: tuple[tuple[Cell, ...], ...]
    requests: int  # these three bound the whole fleet's count in one behaviour; time has no bound
    timeouts: int
    restarts: int


class Exploration(NamedTuple):
    states: int
    collision: list[str]  # the shortest way to one, or empty
    arrived: set[int]  # robots that reach the end of their routes in some behaviour


class _Body(NamedTuple):
    at: int = 0  # index on the route
    moving_for: int = -1  # ticks, or -1 at rest
    arrived_for: int = _OLDEST + 1


class _State(NamedTuple):
    minds: tuple[int, ...]  # each robot's `Claims`, numbered by `_Minds`
    bodies: tuple[_Body, ...]
    requests: frozenset[Request]
    grants: frozenset[Grant]
    timeouts: int
    boots: tuple[int, ...]


class _View(NamedTuple):
    age: int
    cell: Cell
    entering: Cell | None
    shown: frozenset[Cell]


def explore(case: Case, claims_class: type[Claims] = Claims) -> Exploration:
    """Breadth first, until no new state is left or two robots share a cell."""
    world = _World(case, claims_class)
    came_by: dict[_State, tuple[_State, str, int] | None] = {world.start: None}
    queue, arrived = deque(came_by), set()
    while queue:
        state = queue.popleft()
        for action, robot, after in world.successors(state):
            if after in came_by:
                continue
            came_by[after] = (state, action, robot)
            queue.append(after)
            if action == "arrives" and after.bodies[robot].at == len(case.routes[robot]) - 1:
                arrived.add(robot)
            if action == "starts" and world.collides(after.bodies):
                story = []
                while link := came_by[after]:
                    after = link[0]
                    story.append(link[1] if link[2] < 0 else f"robot {link[2]} {link[1]}")
                return Exploration(len(came_by), story[::-1], arrived)
    return Exploration(len(came_by), [], arrived)


class _Minds:
    """Numbers the states of `Claims`, and remembers what each call does to each of them."""

    def __init__(self, claims_class: type[Claims]) -> None:
        self._class = claims_class
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._states: list[tuple[Any, ...]] = []
        self.call = functools.cache(self._call)
        self.tick = functools.cache(lambda mind: self._number(self._thaw(mind), ticks=1))
        self.target = functools.cache(lambda mind: self._thaw(mind).target)

    def boot(self, robot: int, boot: int, time: float) -> int:
        return self._number(self._class(robot, boot, TICKS, time))

    def _call(self, mind: int, view: _View | None, method: str, *arguments: Any) -> tuple[int, Any]:
        claims = self._thaw(mind)
        if view:
            scan = np.full((2 * _REACH + 1, 2 * _REACH + 1), FREE, np.uint8)
            for row, col in view.shown:
                if abs(row - view.cell[0]) <= _REACH >= abs(col - view.cell[1]):
                    scan[row - view.cell[0] + _REACH, col - view.cell[1] + _REACH] = ROBOT
            claims.observe(Observation(-view.age, view.cell, scan, view.entering))
        result = getattr(claims, method)(*arguments)
        claims.seen = None  # every observation that it could have kept is offered again at the next call
        return self._number(claims), result

    def _number(self, claims: Claims, ticks: int = 0) -> int:
        fields = []
        for name, value in vars(claims).items():
            horizon = _HORIZONS.get(name, 0)
            if isinstance(value, dict):
                value = frozenset((key, max(time - ticks, -horizon)) for key, time in value.items())
            elif horizon:
                value = max(value - ticks, -horizon)
            fields.append((name, value))
        number = self._numbers.setdefault(tuple(fields), len(self._states))
        if number == len(self._states):
            self._states.append(tuple(fields))
        return number

    def _thaw(self, mind: int) -> Claims:
        claims = object.__new__(self._class)
        for name, value in self._states[mind]:
            setattr(claims, name, dict(value) if isinstance(value, frozenset) else value)
        return claims


class _World:
    def __init__(self, case: Case, claims_class: type[Claims]) -> None:
        self._case, self._minds = case, _Minds(claims_class)
        self._views = functools.cache(self._list_views)
        robots = range(len(case.routes))
        minds = tuple(self._minds.boot(robot, 0, -_MOVE) for robot in robots)
        self.start = _State(minds, (_Body(),) * len(robots), frozenset(), frozenset(), 0, (0,) * len(robots))

    def collides(self, bodies: tuple[_Body, ...]) -> bool:
        held = [
            cell
            for route, body in zip(self._case.routes, bodies, strict=True)
            for cell in route[body.at : body.at + 1 + (body.moving_for >= 0)]
        ]
        return len(set(held)) < len(held)

    def successors(self, state: _State) -> Iterator[tuple[str, int, _State]]:
        minds, bodies, rest = state.minds, state.bodies, state[2:]
        yield (
            "a tick passes",
            -1,
            _State(tuple(map(self._minds.tick, minds)), tuple(map(_age, bodies)), *rest),
        )
        for robot, body in enumerate(bodies):
            if 0 <= body.moving_for <= _SHOW:
                stalled = body._replace(moving_for=-1)
                yield "stalls", robot, _State(minds, _with(bodies, robot, stalled), *rest)
            elif body.moving_for == _MOVE:
                yield "arrives", robot, _State(minds, _with(bodies, robot, _Body(body.at + 1, -1, 0)), *rest)
            for action, mind, changes in self._choices(state, robot):
                yield action, robot, state._replace(minds=_with(minds, robot, mind), **changes)

    def _choices(self, state: _State, robot: int) -> Iterator[tuple[str, int, dict[str, Any]]]:
        case, call, mind, body = self._case, self._minds.call, state.minds[robot], state.bodies[robot]
        views, boot = self._views(state.bodies, robot), state.boots[robot]
        at = body.at + (body.moving_for >= 0)  # the next cell may be claimed on the move
        target = self._minds.target(mind)
        if target is None and at + 1 < len(case.routes[robot]):
            yield "claims", call(mind, None, "claim", *case.routes[robot][at : at + 2])[0], {}
        if target and state.timeouts < case.timeouts:
            yield "gives up", call(mind, None, "withdraw")[0], {"timeouts": state.timeouts + 1}
        if target and len(state.requests) < case.requests:
            ticket = sum(request[:2] == (robot, boot) for request in state.requests)
            after, request = call(mind, None, "request", ticket, SIDES, 0)
            yield "asks", after, {"requests": state.requests | {request}}
        for view in views if target else ():
            after, started = call(mind, view, "start", 0)
            if started:
                assert body.moving_for < 0 and case.routes[robot][body.at + 1] == target
                yield "starts", after, {"bodies": _with(state.bodies, robot, body._replace(moving_for=0))}
        for request in state.requests:
            for view in views if request.robot != robot else ():
                after, grant = call(mind, view, "answer", request, 0)
                if grant:
                    yield "grants", after, {"grants": state.grants | {grant}}
        for grant in state.grants:
            if (after := call(mind, None, "accept", grant)[0]) != mind:
                yield "hears a grant", after, {}
        if sum(state.boots) < case.restarts:
            yield (
                "restarts",
                self._minds.boot(robot, boot + 1, 0),
                {"boots": _with(state.boots, robot, boot + 1)},
            )

    def _list_views(self, bodies: tuple[_Body, ...], robot: int) -> list[_View]:
        """Scans show as few robots as they may: to `Claims`, a robot or an unseen cell only forbids more."""
        views = []
        route, (at, moving_for, arrived_for) = self._case.routes[robot], bodies[robot]
        for age in range(_OLDEST + 1):
            shown = frozenset(
                cells[body.at + offset]
                for cells, body in zip(self._case.routes, bodies, strict=True)
                for offset, shows in (
                    (-1, age > body.arrived_for),
                    (0, True),
                    (1, body.moving_for - age > _SHOW),
                )
                if shows
            )
            if age >= arrived_for:
                views.append(_View(age, route[at - 1], route[at], shown))
            if age <= arrived_for:
                views.append(
                    _View(age, route[at], route[at + 1] if moving_for - age >= _SHOW else None, shown)
                )
        return views


@functools.cache
def _age(body: _Body) -> _Body:
    moving_for = min(body.moving_for + 1, _MOVE) if body.moving_for >= 0 else -1
    return _Body(body.at, moving_for, min(body.arrived_for + 1, _OLDEST + 1))


def _with(items: tuple[Any, ...], index: int, item: Any) -> tuple[Any, ...]:
    return (*items[:index], item, *items[index + 1 :])
