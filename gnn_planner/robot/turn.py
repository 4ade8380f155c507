"""One step, agreed with the neighbours: the planner's rounds, then the contest for the cell it proposes.

With every frame delivered, in any order, the verdicts are those of `decision.arbitration`. A late
neighbour's last features stand in, as in time-delayed aggregation (Tolstaya et al., CoRL 2019).
"""

from collections.abc import Iterable

import numpy as np

from gnn_planner.decision.arbitration import MAX_CHAIN
from gnn_planner.decision.planner import Planner
from gnn_planner.policy.inbox import Inbox
from gnn_planner.robot.claims import beside
from gnn_planner.robot.frames import CONTESTING, DECIDING, GOING, STAYING
from gnn_planner.robot.peers import Peer
from gnn_planner.robot.view import View
from gnn_planner.world.grid import WAIT, Cell


class Turn:
    def __init__(self, planner: Planner, step: int, cell: Cell, view: View, now: float) -> None:
        self.step, self.cell, self.target, self.view = step, cell, cell, view
        self.phase, self.move, self.priority, self.links = DECIDING, WAIT, 0, 1
        self.began_at = self.round_began_at = now
        self.round = 0
        self._rounds, self._r_comm = planner.rounds, planner.r_comm
        self._cells = np.array([cell], np.int32)
        self._decision = planner.decide(step, self._cells, view.scans)
        self.record = next(self._decision).tobytes()  # this robot's, for `round`

    def in_range(self, peers: Iterable[Peer]) -> dict[Cell, Peer]:
        """By the cell in which each begins this step."""
        (row, col), limit, step = self.cell, self._r_comm**2, self.step
        neighbours: dict[Cell, Peer] = {}
        for peer in peers:
            r, c = cell = peer.cell_at(step)
            if 0 < (r - row) ** 2 + (c - col) ** 2 <= limit and (
                cell not in neighbours or neighbours[cell].frame.step < peer.frame.step
            ):
                neighbours[cell] = peer
        return neighbours

    def close_round(self, neighbours: dict[Cell, Peer], now: float) -> None:
        """Give the planner what has been heard, and take its next record or its proposal."""
        index, (_, size, reusable) = self.round, self._rounds[self.round]
        ids, cells, records = [], [], bytearray()
        for cell, peer in neighbours.items():
            step = peer.record_steps[index]
            if step == self.step or (reusable and step >= 0):
                ids.append(peer.frame.sender)
                cells.append(cell)
                records += peer.records[index].ljust(size, b"\0")
        rows = np.frombuffer(records, np.uint8).reshape(len(ids), size)
        inbox = Inbox.for_robot(
            self._cells[0], self._r_comm, np.array(ids, np.int32), np.array(cells, np.int32), rows
        )
        self.round_began_at = now
        try:
            self.record = self._decision.send(inbox).tobytes()
            self.round += 1
        except StopIteration as stop:
            self.move, self.priority = int(stop.value.moves[0]), int(stop.value.priorities[0])
            self.target = beside(self.cell, self.move)
            self.phase = STAYING if self.move == WAIT else CONTESTING

    def contest(self, robot: int, peers: Iterable[Peer]) -> int:
        """GOING, STAYING, or CONTESTING while a robot in or beside the target has yet to say."""
        (row, col), verdict = self.target, GOING
        for peer in peers:
            frame = peer.frame
            if frame.step > self.step:
                if frame.cell == self.target:
                    return STAYING
                continue
            r, c = cell = peer.cell_at(self.step)
            if abs(r - row) + abs(c - col) > 1:
                continue
            if frame.step < self.step or frame.phase == DECIDING:
                verdict = CONTESTING
            elif cell == self.target:
                # In a ring nobody reaches an empty cell, so the count climbs until it passes the limit.
                self.links = min(frame.links, MAX_CHAIN) + 1
                if frame.phase == STAYING or self.links > MAX_CHAIN or beside(cell, frame.move) == self.cell:
                    return STAYING
                if frame.phase != GOING:
                    verdict = CONTESTING
            elif beside(cell, frame.move) == self.target and (
                frame.phase == GOING or (frame.priority, frame.sender) > (self.priority, robot)
            ):
                return STAYING
        return verdict
