"""Keeps robots that hear each other off each other's floor. docs/safety.md has the argument.

A robot says what it holds and what it wants. It holds what it wanted once every teammate has acknowledged
the request, and none of them, in that packet or a later one, holds or wants any of that floor.
"""

import math
from typing import NamedTuple, TypeAlias

from gnn_planner.traffic.strips import Strip, gap_at

Sender: TypeAlias = tuple[int, int]  # a robot's id and its boot id

TICKETS = 2**32
_ROUNDING = 0.005  # metres by which a request may begin outside what is held
_FLOAT_ERROR = 1e-9


class Claim(NamedTuple):
    held: Strip  # it begins where the robot is
    wanted: Strip | None = None
    ticket: int = 0  # names the request for `wanted`; alone, it asks whether the deaf hear again
    acks: tuple[int, ...] = ()  # the tickets of the requests that the robot knows of


class Heard(NamedTuple):
    serial: int
    claim: Claim
    at: float


class Reservations:
    """Times are on the robot's own clock. They only decide who counts as out of touch.

    No robot claims floor further than `reach` metres from where it last said that it was.
    """

    def __init__(self, robot: int, boot: int, silence: float, now: float, reach: float = math.inf) -> None:
        self.held: Strip | None = None  # until the robot knows where it stands
        self.wanted: Strip | None = None
        self.others: dict[Sender, Heard] = {}  # one that falls silent keeps its claim, until `forget`
        self.deaf: set[Sender] = set()  # heard, but they let a request go unanswered for `silence`
        self._robot, self._silence, self._reach = robot, silence, reach
        self._ticket = self._boot = boot  # which is random, so no two requests of a fleet share a ticket
        self._acked: set[Sender] = set()
        self._asked_at = self._listening_since = now

    def claim(self, now: float) -> Claim | None:
        """What to tell the others."""
        live = (heard.claim for heard in self.others.values() if now - heard.at < self._silence)
        acks = tuple(claim.ticket for claim in live if claim.wanted or claim.ticket)
        ticket = self._ticket if self.wanted or self.deaf else 0
        return Claim(self.held, self.wanted, ticket, acks) if self.held else None

    def hear(self, sender: Sender, serial: int, claim: Claim, now: float) -> None:
        """Packets may come in any order, any number of times."""
        known = self.others.get(sender)
        if known and serial <= known.serial:
            return
        self.others[sender] = Heard(serial, claim, now)
        if self._ticket in claim.acks:
            self._acked.add(sender)
        # Nobody waits for the deaf, so their answer may well come several requests late.
        if sender in self.deaf and any(map(self._is_own, claim.acks)):
            self.deaf.discard(sender)

    def hold(self, strip: Strip) -> None:
        """Give up all but `strip`: the rest of what is held, or the spot on which the robot stands."""
        self.held = strip

    def request(self, strip: Strip, now: float) -> None:
        self._ticket = (self._ticket + 1) % TICKETS
        self._acked = set()
        self.wanted, self._asked_at = strip, now

    def withdraw(self) -> None:
        self.wanted = None

    def settle(self, now: float) -> bool:
        """Whether the wanted floor may be held from now on. A request that has lost is withdrawn."""
        if (wanted := self.wanted) is None or now < self._listening_since + self._silence:
            return False
        contested = False
        for (robot, _), (_, claim, at) in self.others.items():
            allowed = self._least_gap_allowed(wanted, claim.held)
            on_held = wanted.overlaps(claim.held, -allowed)
            on_wanted = claim.wanted is not None and wanted.overlaps(claim.wanted, -allowed)
            if on_held or (on_wanted and (robot < self._robot or now - at >= self._silence)):
                self.withdraw()
                return False
            contested |= on_wanted
        awaited = self.awaited(now)
        if awaited and now >= max(self._asked_at, self._listening_since + self._silence) + self._silence:
            self.deaf.update(awaited)
        return not contested and not awaited

    def awaited(self, now: float) -> list[Sender]:
        """The teammates in touch and in reach that have yet to acknowledge the request."""
        return [
            sender
            for sender in self.in_touch(now)
            if sender not in self._acked and self.is_in_reach(self.others[sender].claim.held, self.wanted)
        ]

    def is_in_reach(self, held: Strip, wanted: Strip | None, spare: float = 0.0) -> bool:
        """Whether the robot that holds the one could come to claim any of the other."""
        return wanted is not None and gap_at(wanted.capsules, *held.start) < self._reach + spare

    def in_touch(self, now: float) -> list[Sender]:
        """The teammates that this rule keeps the robot apart from. Only the lidar does so for the rest."""
        return [
            sender
            for sender, heard in self.others.items()
            if now - heard.at < self._silence and sender not in self.deaf
        ]

    def listen_again(self, now: float) -> None:
        """After the robot's own process has stalled, the others' silence means nothing."""
        self._listening_since = now
        self.withdraw()

    def forget(self, sender: Sender) -> None:
        self.others.pop(sender, None)
        self._acked.discard(sender)  # or a late packet would pass for the one that acknowledged
        self.deaf.discard(sender)

    def _is_own(self, ticket: int) -> bool:
        return (ticket - self._boot) % TICKETS <= (self._ticket - self._boot) % TICKETS

    def _least_gap_allowed(self, wanted: Strip, other: Strip) -> float:
        """Robots that were put down too close may part, though they may come no closer."""
        assert self.held is not None
        if not self.held.overlaps(other):
            return 0.0
        gap = self.held.gap_to(other)
        # Rounding excuses only where the robot already is, or each request could creep a little closer.
        at_start = gap_at(other.capsules, *wanted.start) - wanted.radius
        return min(gap, max(at_start, gap - _ROUNDING)) - _FLOAT_ERROR
