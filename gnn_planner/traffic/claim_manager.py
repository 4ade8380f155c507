"""Turns a won move into a command: when to ask for grants, and when to give a claim up."""

import math
from collections.abc import Iterable

from gnn_planner.traffic.claims import Claims, Grant, Request, beside, move_between
from gnn_planner.traffic.packets import MAX_GRANTS, STAYING
from gnn_planner.traffic.peers import Peer
from gnn_planner.traffic.signals import Move, Observation
from gnn_planner.traffic.timing import CLOCK_MARGIN, LOCKSTEP, Alarm, Timing
from gnn_planner.world.grid import WAIT, Cell, format_cell
from gnn_planner.world.sensing import FREE, UNSEEN, WALL


class ClaimManager:
    def __init__(self, robot: int, boot: int, timing: Timing, alarm: Alarm) -> None:
        self.claims = Claims(robot, boot, timing, math.inf)  # replaced at the first observation
        self.opening: Observation | None = None  # in lockstep, the first observation of the world's step
        self.claimed_at = -math.inf
        self._robot, self._boot, self._timing, self._alarm = robot, boot, timing, alarm
        self._step = 0  # of the claim
        self._requests: dict[Cell, Request] = {}

    @property
    def _clock(self) -> float:
        return self.opening.time if self.opening else self._alarm.now

    @property
    def getting_ready(self) -> bool:
        """Whether the body has yet to finish its last move, or to turn towards the claimed cell."""
        claims, ready = self.claims, self.claims.seen.ready if self.claims.seen else None
        return bool(claims.target and (claims.entering or (ready is not None and claims.target not in ready)))

    def boot(self, seen: Observation, now: float) -> None:
        timing, time = (self._timing, now) if seen.step is None else (LOCKSTEP, seen.step)
        self.claims = Claims(self._robot, self._boot, timing, time)

    def observe(self, seen: Observation) -> None:
        if seen.step is not None:
            seen = seen._replace(time=seen.step)
            if self.opening is None or seen.time > self.opening.time:
                self.opening = seen
        self.claims.observe(seen)

    def claim(self, step: int, origin: Cell, target: Cell) -> None:
        self.claims.claim(origin, target)
        self._step, self.claimed_at = step, self._alarm.now

    def command(self, seen: Observation) -> Move | None:
        """The claimed move if it may start now, or the rest of one that was halted."""
        claims, target = self.claims, self.claims.target
        if seen.halted and claims.fresh(self._clock):
            target = seen.entering
        elif target and (self.getting_ready or not claims.start(self._clock)):
            target = None
        if target is None:
            return None
        expires = math.inf if self.opening else self._alarm.now + CLOCK_MARGIN * self._timing.show_time
        return Move(self._step, move_between(seen.cell, target) or WAIT, target, expires)

    def lasting_obstacle(self, peers: Iterable[Peer], silent: set[Cell]) -> tuple[str, bool]:
        """Why a claim that cannot start should be given up, if it should, and whether a wait timed out.

        A cell that stays hidden even from the stop line is added to `silent`, to be routed round.
        """
        claims, alarm, target = self.claims, self._alarm, self.claims.target
        assert target is not None
        if claims.scanned(target) == WALL:
            return f"an obstacle is at {format_cell(target)}", False
        for peer in peers:
            packet = peer.packet
            if packet.cell == target and (packet.step > self._step or packet.phase == STAYING):
                return f"robot {packet.sender} is at {format_cell(target)}", False
        expired = alarm.past(self.claimed_at + self._timing.patience)
        if not expired and not silent:
            return "", False
        cells = [target] * (claims.scanned(target) != FREE)
        cells += [beside(target, side) for side in claims.ungranted(self._clock)]
        if not expired and silent.isdisjoint(cells):
            return "", False
        if not cells:
            slow = self.getting_ready and claims.fresh(self._clock)
            return (
                "the base is not carrying out its moves" if slow else "the pose or the scan is out of date",
                True,
            )
        if claims.seen and target in (claims.seen.ready or ()):
            silent.update(cell for cell in cells if claims.scanned(cell) == UNSEEN)
        return f"{format_cell(cells[0])} is not seen to be empty, and no robot there gives way", True

    def sides_to_ask(self) -> tuple[int, ...]:
        """Grants lapse, so they are asked for shortly before they can be used, and renewed in time."""
        claims, timing, alarm = self.claims, self._timing, self._alarm
        if claims.target is None:
            return ()
        if self.opening:
            return claims.ungranted(self.opening.time)
        if claims.entering and not alarm.past(
            claims.started_at + timing.fastest_move - 0.8 * timing.grant_life
        ):
            return ()
        alarm.past(alarm.now + timing.grant_life / 4)
        return claims.ungranted(alarm.now, lasting=timing.grant_life / 4)

    def request(self, ticket: int, sides: tuple[int, ...]) -> Request:
        return self.claims.request(ticket, sides, self._clock)

    def hear(self, request: Request, step: int) -> bool:
        """Returns whether the request may be meant for this robot."""
        seen = self.claims.seen
        # In lockstep, a robot cannot vouch for where it is at any step but its own.
        if seen is None or (self.opening and step != self.opening.step):
            return False
        held = (seen.cell, self.claims.entering)
        if not any(beside(request.cell, side) in held for side in request.sides):
            return False
        self._requests[request.cell] = request
        return True

    def answers(self) -> tuple[Grant, ...]:
        if not self._requests:
            return ()
        grants = [self.claims.answer(request, self._clock) for request in self._requests.values()]
        self._requests.clear()
        return tuple(filter(None, grants))[:MAX_GRANTS]
