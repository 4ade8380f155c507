"""One step, agreed with the neighbours: the planner's rounds, then the contest for the cell it proposes.

With every packet delivered, in any order, the verdicts are those of `planner.arbitration`. A late
neighbour's last features stand in, as in time-delayed aggregation (Tolstaya et al., CoRL 2019).
In a round of revisions, a neighbour that has made its last ranking, or is late, counts with its latest.
"""

import math
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from gnn_planner.planner.arbitration import MAX_CHAIN
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.planner import Planner
from gnn_planner.traffic.link import Link
from gnn_planner.traffic.packets import CONTESTING, DECIDING, GOING, STAYING, Packet
from gnn_planner.traffic.peers import Peer
from gnn_planner.traffic.step_view import StepView
from gnn_planner.world.grid import WAIT, Cell, beside, moves_apart
from gnn_planner.world.sensing import ROBOT

_TOP_PRIORITY = 2**32 - 1


class Opening(NamedTuple):
    """What a robot knows as a step begins."""

    step: int
    cell: Cell
    view: StepView
    present: Set[Cell] | None = None  # where the other robots are, if a sensor says so. Each is waited for
    silent: Set[Cell] = frozenset()  # those of them that are not
    rests: bool = False  # it will stay, through no fault of its plan


class Negotiation:
    """Call `proceed` when a packet `concerns` it, and at its `deadline`."""

    def __init__(self, planner: Planner, link: Link, opening: Opening, now: float) -> None:
        self.step, self.cell, self.target = opening.step, opening.cell, opening.cell
        self.phase, self.move, self.priority, self.links = DECIDING, WAIT, 0, 1
        self.began_at = self._round_began_at = now
        self.deadline = math.inf
        self.round = 0
        self._link, self._opening, self._rounds = link, opening, planner.rounds
        self._ranking_round = sum(not round_.revises for round_ in planner.rounds) - 1
        self._awaits_revisions = True  # until one is late, so that loss costs a step only one wait for them
        self._beliefs = planner.beliefs
        self._awaited: set[int] = set()  # robots without whose records the round cannot end yet
        cells = np.array([self.cell], np.int32)
        self._decision = planner.decide(self.step, cells, opening.view.scans, resting=opening.rests)
        link.publish(next(self._decision).tobytes())

    @property
    def is_over(self) -> bool:
        return self.phase > CONTESTING

    @property
    def next_cell(self) -> Cell:
        return self.target if self.phase == GOING else self.cell

    def concerns(self, packet: Packet) -> bool:
        """Whether a packet that the link has just taken in may move this negotiation, or the next, along."""
        if self.phase == DECIDING:
            if packet.sender in self._awaited:
                peer = self._link.peers.get(packet.sender)
                if peer is None or not self._is_late(peer):
                    self._awaited.remove(packet.sender)
            if self._awaited and packet.step <= self.step + 1:
                return False
        elif self.phase == CONTESTING and packet.step <= self.step + 1:
            return moves_apart(packet.cell, self.target) <= 2
        elif packet.step <= self.step:
            return False
        return moves_apart(packet.cell, self.cell) <= 2 * self._link.r_comm

    def proceed(self, robot: int, now: float, *, may_move: bool) -> None:
        """Run every round that has all its records, or has waited long enough, and then the contest."""
        self.deadline = math.inf
        if self.phase == DECIDING:
            self._decide(now)
        if self.phase == CONTESTING:
            # The move may have been closed since it was ranked.
            may_move = may_move and not self._beliefs.is_closed(0, self.cell, self.move)
            self.phase = self._contest(robot) if may_move and not self._opening.rests else STAYING
        if self.phase == CONTESTING and not self._wait_until(
            self._round_began_at + self._link.timing.patience, now
        ):
            self._link.counters["timeouts"] += 1
            self.phase = STAYING

    def _wait_until(self, deadline: float, now: float) -> bool:
        """Returns whether there is any time left."""
        if now < deadline:
            self.deadline = min(self.deadline, deadline)
        return now < deadline

    def _decide(self, now: float) -> None:
        neighbours, present = self._link.in_range(self.step, self.cell), self._opening.present
        if present is not None:
            neighbours = {cell: peer for cell, peer in neighbours.items() if cell in present}
        unheard = set(present or ()) - neighbours.keys()
        while self.phase == DECIDING and self._round_is_over(neighbours, unheard, now):
            if self.round == 0 and present is None:  # the beacons have told where everybody will be
                self._opening.view.paint(neighbours, ROBOT)
            self._round_began_at = now
            self._close_round(neighbours)
        if self.phase == CONTESTING and any(moves_apart(cell, self.target) <= 1 for cell in unheard):
            # Robots that cannot settle a contest take turns by side, and any that hears them gives way.
            if self.step % 4 == self.move - 1 and self.target not in unheard:
                self.priority = _TOP_PRIORITY
                self._opening = self._opening._replace(present=neighbours.keys())
            else:
                self.phase = STAYING

    def _is_late(self, peer: Peer) -> bool:
        """Whether its record for this round is still to come."""
        step, index = self.step, self.round
        # One that has gone on to a later step may never have made this record.
        if peer.record_steps[index] >= step or peer.packet.step > step:
            return False
        return index <= self._ranking_round or peer.owes_revision(step, self._ranking_round, index)

    def _round_is_over(self, neighbours: dict[Cell, Peer], unheard: set[Cell], now: float) -> bool:
        late = [peer.packet for peer in neighbours.values() if self._is_late(peer)]
        if self.round <= self._ranking_round:
            return not (late or unheard) or self._has_waited_enough(late, unheard, now)
        if late and self._awaits_revisions:
            self._awaits_revisions = not self._has_waited_enough(late, set(), now)
        return not (late and self._awaits_revisions)

    def _has_waited_enough(self, late: list[Packet], unheard: set[Cell], now: float) -> bool:
        step, index, link, timing = self.step, self.round, self._link, self._link.timing
        self._awaited, sensed = {packet.sender for packet in late}, self._opening.present is not None
        if index and not sensed and self._rounds[index].reusable:
            over = not self._wait_until(self._round_began_at + timing.feature_wait, now)
            link.counters["late_features"] += over
            return over
        hopeless = not late and unheard <= self._opening.silent
        if hopeless or not self._wait_until(self.began_at + timing.patience, now):
            link.counters["timeouts"] += 1
            return True
        # Robots that are sensed began the step together, so a late beacon has probably been lost.
        lost = (sensed and not index) or any(one.step == step and one.published > index for one in late)
        if lost and not self._wait_until(self._round_began_at + timing.repeat, now):
            link.ask_for_repeats(now + timing.heartbeat)
        return False

    def _record_to_use(self, peer: Peer) -> int | None:
        """The round whose record counts for the peer in this one, if any does."""
        index, round_ = self.round, self._rounds[self.round]
        if peer.record_steps[index] == self.step:
            return index
        if round_.revises:
            return peer.latest_record(self.step, self._ranking_round)
        return index if round_.reusable and peer.record_steps[index] >= 0 else None

    def _close_round(self, neighbours: dict[Cell, Peer]) -> None:
        size = self._rounds[self.round].size
        ids, cells, records = [], list[int](), bytearray()
        for cell, peer in neighbours.items():
            if (index := self._record_to_use(peer)) is not None:
                ids.append(peer.packet.sender)
                cells += cell
                records += peer.records[index].ljust(size, b"\0")
        rows = np.frombuffer(records, np.uint8).reshape(len(ids), size)
        inbox = Inbox.for_robot(
            self.cell, self._link.r_comm, np.array(ids, np.int32), np.array(cells, np.int32), rows
        )
        try:
            self._link.publish(self._decision.send(inbox).tobytes())
            self.round += 1
            if self.round > self._ranking_round:
                self._link.counters["revisions"] += 1
        except StopIteration as stop:
            self.move, self.priority = int(stop.value.moves[0]), int(stop.value.priorities[0])
            self.target = beside(self.cell, self.move)
            self.phase = STAYING if self.move == WAIT else CONTESTING

    def _contest(self, robot: int) -> int:
        """GOING, STAYING, or CONTESTING while a robot in or beside the target has yet to say."""
        (row, col), verdict = self.target, GOING
        undecided = {cell for cell in self._opening.present or () if moves_apart(cell, self.target) <= 1}
        for peer in self._link.partners():
            packet = peer.packet
            if packet.step > self.step and packet.cell == self.target:
                return STAYING
            r, c = cell = peer.cell_at(self.step)
            if abs(r - row) + abs(c - col) > 1:
                continue
            undecided.discard(cell)
            if packet.step > self.step:
                continue
            if packet.step < self.step or packet.phase == DECIDING:
                verdict = CONTESTING
            elif cell == self.target:
                # In a ring nobody reaches an empty cell, so the count climbs until it passes the limit.
                self.links = min(packet.links, MAX_CHAIN) + 1
                if (
                    packet.phase == STAYING
                    or self.links > MAX_CHAIN
                    or beside(cell, packet.move) == self.cell
                ):
                    return STAYING
                if packet.phase != GOING:
                    verdict = CONTESTING
            elif beside(cell, packet.move) == self.target and (
                packet.phase == GOING or (packet.priority, packet.sender) > (self.priority, robot)
            ):
                return STAYING
        return CONTESTING if undecided else verdict
