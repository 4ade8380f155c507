"""One step, agreed with the neighbours: the planner's rounds, then the contest for the cell it proposes.

With every packet delivered, in any order, the verdicts are those of `planner.arbitration`. A late
neighbour's last features stand in, as in time-delayed aggregation (Tolstaya et al., CoRL 2019).
"""

import numpy as np

from gnn_planner.planner.arbitration import MAX_CHAIN
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.planner import Planner
from gnn_planner.traffic.claims import beside
from gnn_planner.traffic.link import Link
from gnn_planner.traffic.packets import CONTESTING, DECIDING, GOING, STAYING, Packet
from gnn_planner.traffic.peers import Peer
from gnn_planner.traffic.step_view import StepView
from gnn_planner.traffic.timing import Alarm, Timing
from gnn_planner.world.grid import WAIT, Cell
from gnn_planner.world.sensing import FREE, ROBOT


class Negotiation:
    """`others` are where `view` shows robots. In `lockstep` they are exact, and each is waited for."""

    def __init__(
        self,
        planner: Planner,
        link: Link,
        step: int,
        cell: Cell,
        view: StepView,
        others: set[Cell],
        now: float,
        *,
        lockstep: bool,
    ) -> None:
        self.step, self.cell, self.target = step, cell, cell
        self.phase, self.move, self.priority, self.links = DECIDING, WAIT, 0, 1
        self.began_at = self.round_began_at = now
        self.round = 0
        self._link, self._view, self._others, self._lockstep = link, view, others, lockstep
        self._rounds, self._r_comm = planner.rounds, planner.r_comm
        self._awaited: set[int] = set()  # robots without whose records the round cannot end yet
        self._cells = np.array([cell], np.int32)
        self._decision = planner.decide(step, self._cells, view.scans)
        link.publish(next(self._decision).tobytes())

    @property
    def next_cell(self) -> Cell:
        return self.target if self.phase == GOING else self.cell

    def concerns(self, packet: Packet) -> bool:
        """Whether a packet that the link has just taken in may move this negotiation, or the next, along."""
        if self.phase == DECIDING:
            if packet.sender in self._awaited:
                peer = self._link.peers.get(packet.sender)
                if peer is None or peer.record_steps[self.round] >= self.step or packet.step > self.step:
                    self._awaited.remove(packet.sender)
            return not self._awaited or packet.step > self.step + 1
        if self.phase == CONTESTING:
            return abs(packet.cell[0] - self.target[0]) + abs(packet.cell[1] - self.target[1]) <= 2
        return self.phase == STAYING and packet.step > self.step and not self._lockstep

    def decide(self, silent: set[Cell], timing: Timing, alarm: Alarm) -> None:
        """Run every round that has all its records, or has waited long enough."""
        neighbours = self._link.in_range(self.step, self.cell)
        unknown = set()
        if self._lockstep:
            neighbours = {cell: peer for cell, peer in neighbours.items() if cell in self._others}
            unknown = self._others - neighbours.keys()
        while self.phase == DECIDING and self._round_is_over(neighbours, unknown, silent, timing, alarm):
            if self.round == 0 and not self._lockstep:  # the beacons have told where everybody will be
                self._view.paint(self._others - neighbours.keys(), FREE, over=ROBOT)
                self._view.paint(neighbours.keys() - self._others, ROBOT)
            self.round_began_at = alarm.now
            self._close_round(neighbours)

    def _round_is_over(
        self,
        neighbours: dict[Cell, Peer],
        unknown: set[Cell],
        silent: set[Cell],
        timing: Timing,
        alarm: Alarm,
    ) -> bool:
        step, index, link = self.step, self.round, self._link
        # One that has gone on to a later step may never have made this record.
        late = [
            peer.packet for peer in neighbours.values() if peer.record_steps[index] < step >= peer.packet.step
        ]
        if not late and not unknown:
            return True
        self._awaited = {packet.sender for packet in late}
        if index and not self._lockstep and self._rounds[index].reusable:
            over = alarm.past(self.round_began_at + timing.feature_wait)
            link.counters["late_features"] += over
            return over
        if (not late and unknown <= silent) or alarm.past(self.began_at + timing.patience):
            link.counters["timeouts"] += 1
            return True
        # In lockstep nothing holds a beacon up, so a late one has probably been lost.
        lost = (self._lockstep and not index) or any(f.step == step and f.published > index for f in late)
        if lost and alarm.past(self.round_began_at + timing.repeat):
            link.ask_for_repeats(alarm.now + timing.heartbeat)
        return False

    def _close_round(self, neighbours: dict[Cell, Peer]) -> None:
        index, (_, size, reusable) = self.round, self._rounds[self.round]
        ids, cells, records = [], list[int](), bytearray()
        for cell, peer in neighbours.items():
            step = peer.record_steps[index]
            if step == self.step or (reusable and step >= 0):
                ids.append(peer.packet.sender)
                cells += cell
                records += peer.records[index].ljust(size, b"\0")
        rows = np.frombuffer(records, np.uint8).reshape(len(ids), size)
        inbox = Inbox.for_robot(
            self.cell, self._r_comm, np.array(ids, np.int32), np.array(cells, np.int32), rows
        )
        try:
            self._link.publish(self._decision.send(inbox).tobytes())
            self.round += 1
        except StopIteration as stop:
            self.move, self.priority = int(stop.value.moves[0]), int(stop.value.priorities[0])
            self.target = beside(self.cell, self.move)
            self.phase = STAYING if self.move == WAIT else CONTESTING

    def contest(self, robot: int) -> int:
        """GOING, STAYING, or CONTESTING while a robot in or beside the target has yet to say."""
        (row, col), verdict = self.target, GOING
        for peer in self._link.peers.values():
            packet = peer.packet
            if packet.step > self.step:
                if packet.cell == self.target:
                    return STAYING
                continue
            r, c = cell = peer.cell_at(self.step)
            if abs(r - row) + abs(c - col) > 1:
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
        return verdict
