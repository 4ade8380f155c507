"""Explores every behaviour of a few robots' real `Reservations`, looking for two that hold the same floor.

In any order, a robot may request any more of its route, withdraw, poll, drive on, let a whole silence pass,
stall for as long, forget a teammate, or restart. Any packet ever sent may reach anyone, at any time, any
number of times or never.

One thing is assumed. A robot that has listened takes floor with a teammate out of touch only if it has heard
a packet that the teammate sent after it last did the same, and after the robot booted or forgot it.
"""

import copy
import gc
import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from gnn_planner.traffic.reservations import Claim, Heard, Reservations, Sender
from gnn_planner.traffic.strips import Strip

RADIUS = 0.3
_SILENCE = 1  # every clock always reads 0, and the times that a robot remembers move back
_TICKETS_A_BOOT, _TICKETS_A_ROBOT = 100, 1000

Route = tuple[tuple[float, float], ...]


class Case(NamedTuple):
    routes: tuple[Route, ...]
    requests: tuple[int, ...]  # the most that each robot makes in one behaviour
    silences: int = 0  # these four bound the whole fleet's count
    stalls: int = 0
    forgets: int = 0
    restarts: int = 0
    spared: tuple[int, ...] = ()  # robots that none of those four befalls
    hear_each_other: bool = True  # the assumption


class Exploration(NamedTuple):
    states: int
    collision: list[str]  # the shortest way to one, or empty
    arrived: set[int]  # robots that reach the end of their routes in some behaviour


class _Driver(NamedTuple):
    sender: Sender
    requests: int  # that it may still make
    at: int = 0  # these three are indices on the route
    holds_to: int = 0
    wants_to: int = 0
    listened: bool = True  # for a whole silence, since it booted or stalled


@dataclass(frozen=True, eq=False)
class _Robot:
    """Equal robots are one object, which never changes, so that states are quick to compare."""

    driver: _Driver
    rule: Reservations

    @cached_property
    def claim(self) -> Claim:
        claim = self.rule.claim(0)
        assert claim is not None
        return claim

    @cached_property
    def may_take(self) -> bool:
        return bool(self.driver.requests or self.rule.wanted)


class _Packet(NamedTuple):
    sender: Sender
    claim: Claim
    overtaken: bool = False  # the receiver remembers a later one of this boot
    recent: bool = True  # enough to satisfy the assumption


@dataclass(frozen=True, eq=False)
class _Link:
    """What one robot has sent to another, in order. Each packet stands for any number of repeats."""

    packets: tuple[_Packet, ...]
    informed: bool  # a recent packet has been heard


class _Left(NamedTuple):
    silences: int
    stalls: int
    forgets: int
    restarts: int


class _State(NamedTuple):
    robots: tuple[_Robot, ...]
    links: tuple[_Link, ...]  # one for each ordered pair
    left: _Left


def explore(case: Case, rule_class: type[Reservations] = Reservations) -> Exploration:
    """Breadth first, until no new state is left or two robots hold the same floor."""
    gc.disable()  # it would spend a third of the time on states that are all still needed
    try:
        return _search(case, _World(case, rule_class))
    finally:
        gc.enable()


def _search(case: Case, world: "_World") -> Exploration:
    came_by: dict[_State, tuple[_State, int, str] | None] = {world.start: None}
    queue, arrived = deque(came_by), set()
    while queue:
        state = queue.popleft()
        for robot, action, after in world.successors(state):
            if after in came_by:
                continue
            came_by[after] = (state, robot, action)
            if any(each.may_take for each in after.robots):  # otherwise floor is only given up from here on
                queue.append(after)
            if action == "takes" and after.robots[robot].driver.holds_to == len(case.routes[robot]) - 1:
                arrived.add(robot)
            if action == "takes" and world.collides(after):
                story = []
                while step := came_by[after]:
                    after = step[0]
                    story.append(f"{step[1]} {step[2]}")
                return Exploration(len(came_by), story[::-1], arrived)
    return Exploration(len(came_by), [], arrived)


class _Robots:
    """What each thing that a driver does makes of a robot."""

    def __init__(self, routes: tuple[Route, ...], rule_class: type[Reservations]) -> None:
        self._routes, self._class = routes, rule_class
        self._known: dict[tuple[Any, ...], _Robot] = {}
        self.choices, self.hear, self.boot = cache(self._choices), cache(self._hear), cache(self._boot)
        self._strip = cache(self._make_strip)

    def _boot(self, driver: _Driver) -> _Robot:
        rule = self._class(*driver.sender, _SILENCE, -2 * _SILENCE if driver.listened else 0)
        rule.hold(self._strip(driver.sender[0], driver.at, driver.at))
        return self._intern(driver, rule)

    def _hear(self, robot: _Robot, packet: _Packet) -> _Robot:
        rule = _copy(robot.rule)
        rule.hear(packet.sender, -1 if packet.overtaken else 1, packet.claim, 0)
        return self._intern(robot.driver, rule)

    def _choices(self, robot: _Robot) -> list[tuple[str, str | None, _Robot]]:
        """Each has a name, and the bound that it counts against."""
        driving = ((action, None, after) for action, after in self._driving(robot))
        return [choice for choice in (*driving, *self._faults(robot)) if choice[2] is not robot]

    def _driving(self, robot: _Robot) -> Iterator[tuple[str, _Robot]]:
        driver, index = robot.driver, robot.driver.sender[0]
        for end in range(driver.holds_to + 1, len(self._routes[index])) if driver.requests else ():
            (rule := _copy(robot.rule)).request(self._strip(index, driver.at, end), 0)
            asking = driver._replace(requests=driver.requests - 1, wants_to=end)
            yield f"requests to {end}", self._intern(asking, rule)
        if driver.at < driver.holds_to:
            (rule := _copy(robot.rule)).hold(self._strip(index, driver.at + 1, driver.holds_to))
            yield "drives", self._intern(driver._replace(at=driver.at + 1), rule)
        if robot.rule.wanted:
            (rule := _copy(robot.rule)).withdraw()
            yield "withdraws", self._intern(driver, rule)
            if (rule := _copy(robot.rule)).settle(0):
                rule.hold(self._strip(index, driver.at, driver.wants_to))
                rule.withdraw()
                yield "takes", self._intern(driver._replace(holds_to=driver.wants_to), rule)
            else:
                yield "polls", self._intern(driver, rule)

    def _faults(self, robot: _Robot) -> Iterator[tuple[str, str, _Robot]]:
        driver, (index, boot) = robot.driver, robot.driver.sender
        yield "waits a silence", "silences", self._intern(driver._replace(listened=True), _aged(robot.rule))
        (rule := _aged(robot.rule)).listen_again(0)
        yield "stalls", "stalls", self._intern(driver._replace(listened=False), rule)
        for sender, heard in robot.rule.others.items():
            if heard.at < 0 or _has_later_boot(robot.rule, sender):
                (rule := _copy(robot.rule)).forget(sender)
                yield f"forgets {sender[0]}", "forgets", self._intern(driver, rule)
        fresh = driver._replace(sender=(index, boot + _TICKETS_A_BOOT), holds_to=driver.at, listened=False)
        yield "restarts", "restarts", self.boot(fresh)

    def _make_strip(self, index: int, start: int, end: int) -> Strip:
        return Strip.along(np.array(self._routes[index][start : end + 1], float), RADIUS)

    def _intern(self, driver: _Driver, rule: Reservations) -> _Robot:
        rule.others = {sender: heard._replace(serial=0) for sender, heard in sorted(rule.others.items())}
        if rule.wanted is None:  # nothing reads these before the next request sets them
            driver, rule._asked_at = driver._replace(wants_to=0), 0
        fields = (
            tuple(value.items())
            if isinstance(value, dict)
            else frozenset(value)
            if isinstance(value, set)
            else value
            for value in vars(rule).values()
        )
        return self._known.setdefault((driver, *fields), _Robot(driver, rule))


def _copy(rule: Reservations) -> Reservations:
    twin = copy.copy(rule)
    twin.others, twin.deaf, twin._acked = dict(rule.others), set(rule.deaf), set(rule._acked)
    return twin


def _aged(rule: Reservations) -> Reservations:
    """A silence later. Times stop at the age from which they make no more difference."""
    twin = _copy(rule)
    twin.others = {sender: Heard(0, heard.claim, -_SILENCE) for sender, heard in rule.others.items()}
    twin._asked_at = -_SILENCE
    twin._listening_since = max(rule._listening_since - _SILENCE, -2 * _SILENCE)
    return twin


def _has_later_boot(rule: Reservations, sender: Sender) -> bool:
    return any(other[0] == sender[0] and other > sender for other in rule.in_touch(0))


class _World:
    def __init__(self, case: Case, rule_class: type[Reservations]) -> None:
        self._case, self._robots = case, _Robots(case.routes, rule_class)
        self._link, self._send, self._outdate = cache(_Link), cache(self._sent), cache(self._outdated)
        self._deliveries, self._trim = cache(self._list_deliveries), cache(self._trimmed)
        self._deliver = cache(self._delivered)
        indices = range(len(case.routes))
        self._pairs = list(itertools.permutations(indices, 2))  # from, to
        self._outgoing = [[(at, to) for at, (by, to) in enumerate(self._pairs) if by == i] for i in indices]
        self._incoming = [[(at, by) for at, (by, to) in enumerate(self._pairs) if to == i] for i in indices]
        drivers = (_Driver((i, (i + 1) * _TICKETS_A_ROBOT), case.requests[i]) for i in indices)
        robots = tuple(map(self._robots.boot, drivers))
        links = tuple(self._send(self._link((), False), robots[by], to) for by, to in self._pairs)
        self.start = _State(robots, links, _Left(*(getattr(case, bound) for bound in _Left._fields)))

    def collides(self, state: _State) -> bool:
        """Robots that were put down overlapping collide if they come any closer."""
        return any(_gap(state, *pair) < min(_gap(self.start, *pair), 0) - 1e-6 for pair in self._pairs)

    def successors(self, state: _State) -> Iterator[tuple[int, str, _State]]:
        timeless = not (state.left.silences or state.left.stalls or state.left.forgets)
        for index, robot in enumerate(state.robots):
            spared = index in self._case.spared
            for at, _ in self._incoming[index]:
                for action, after, link in self._deliveries(state.links[at], robot, timeless or spared):
                    links = list(state.links)
                    links[at] = link
                    yield index, action, self._state(state, index, after, links, state.left)
            for action, bound, after in self._robots.choices(robot):
                left, links = state.left, list(state.links)
                if bound:
                    if spared or not getattr(left, bound):
                        continue
                    left = left._replace(**{bound: getattr(left, bound) - 1})
                if bound in ("forgets", "restarts"):
                    self._lose_memory(robot, after, links)
                if action != "takes" or self._take(after, links):
                    yield index, action, self._state(state, index, after, links, left)

    def _take(self, robot: _Robot, links: list[_Link]) -> bool:
        """Whether the assumption lets it happen. It never hides a robot that has not listened first."""
        index, in_touch = robot.driver.sender[0], {other for other, _ in robot.rule.in_touch(0)}
        for (back, other), (out, _) in zip(self._incoming[index], self._outgoing[index], strict=True):
            if other not in in_touch:
                if self._case.hear_each_other and robot.driver.listened and not links[back].informed:
                    return False
                links[out] = self._outdate(self._send(links[out], robot, other))
        return True

    def _lose_memory(self, before: _Robot, after: _Robot, links: list[_Link]) -> None:
        lost = before.rule.others.keys() - after.rule.others.keys()
        restarted = before.driver.sender != after.driver.sender
        for at, other in self._incoming[before.driver.sender[0]]:
            packets = tuple(
                packet._replace(overtaken=False) if packet.sender in lost else packet
                for packet in links[at].packets
            )
            links[at] = self._link(packets, links[at].informed)
            if restarted or any(s[0] == other and not _has_later_boot(after.rule, s) for s in lost):
                links[at] = self._outdate(links[at])

    def _state(self, state: _State, index: int, robot: _Robot, links: list[_Link], left: _Left) -> _State:
        """A robot sends after every change, since a packet that is not sent is the same as one lost."""
        robots = (*state.robots[:index], robot, *state.robots[index + 1 :])
        for at, to in self._outgoing[index]:
            links[at] = self._send(links[at], robot, to)
        for at, (_, to) in enumerate(self._pairs):
            if not (left.forgets or left.restarts) or to in self._case.spared:
                links[at] = self._trim(links[at], robots[to])
        return _State(robots, tuple(links), left)

    def _sent(self, link: _Link, robot: _Robot, to: int) -> _Link:
        """Acks for third parties are left out, since they would only multiply the states."""
        claim = robot.claim
        third_parties = set(range(len(self._case.routes))) - {robot.driver.sender[0], to}
        acks = tuple(ack for ack in claim.acks if ack // _TICKETS_A_ROBOT - 1 not in third_parties)
        packet = _Packet(robot.driver.sender, claim._replace(acks=acks))
        return link if link.packets[-1:] == (packet,) else self._link((*link.packets, packet), link.informed)

    def _outdated(self, link: _Link) -> _Link:
        """The last packet is what the sender still repeats."""
        earlier = (packet._replace(recent=False) for packet in link.packets[:-1])
        return self._link((*earlier, link.packets[-1]), False)

    def _trimmed(self, link: _Link, receiver: _Robot) -> _Link:
        """Without the packets that the receiver ignores, as it will for as long as it keeps its memory."""
        packets = (
            p for p in link.packets if not p.overtaken or self._robots.hear(receiver, p) is not receiver
        )
        return self._link(tuple(packets), link.informed)

    def _delivered(self, link: _Link, position: int) -> _Link:
        heard = link.packets[position]
        informed = link.informed or heard.recent
        packets = tuple(
            _Packet(
                sender, claim, overtaken or (at < position and sender == heard.sender), recent or informed
            )
            for at, (sender, claim, overtaken, recent) in enumerate(link.packets)
        )
        return self._link(packets, informed)

    def _list_deliveries(
        self, link: _Link, receiver: _Robot, timeless: bool
    ) -> list[tuple[str, _Robot, _Link]]:
        """If no time will pass, what a robot neither answers nor waits for may as well reach it later."""
        deliveries = []
        for position, heard in enumerate(link.packets):
            after, rest = self._robots.hear(receiver, heard), self._deliver(link, position)
            can_wait = timeless and not after.rule.wanted and after.claim == receiver.claim
            if (after, rest) != (receiver, link) and not can_wait:
                late = " late" if position < len(link.packets) - 1 else ""
                deliveries.append((f"hears {heard.sender[0]}{late}", after, rest))
        return deliveries


def _gap(state: _State, one: int, other: int) -> float:
    held, other_held = state.robots[one].rule.held, state.robots[other].rule.held
    assert held and other_held
    return held.gap_to(other_held)
