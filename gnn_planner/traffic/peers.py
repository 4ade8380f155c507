"""What a robot remembers of a neighbour."""

from gnn_planner.traffic.packets import Packet
from gnn_planner.world.grid import Cell


class Peer:
    __slots__ = ("_earlier_cell", "heard_at", "last_boot", "packet", "record_steps", "records")

    def __init__(self, packet: Packet, rounds: int, now: float, last_boot: int | None = None) -> None:
        self.packet = packet  # the newest
        self.heard_at = now
        self.last_boot = last_boot  # from before its restart
        self.records = [b""] * rounds  # the newest of each round
        self.record_steps = [-1] * rounds
        self._earlier_cell = packet.cell

    def update(self, packet: Packet, now: float) -> None:
        """Take in a packet, in any order."""
        known, step = self.packet, packet.step
        if packet.serial > known.serial:
            if step != known.step:
                self._earlier_cell = known.cell if step == known.step + 1 else packet.cell
            self.packet, self.heard_at = packet, now
        index = packet.published - len(packet.records)  # negative for the step before
        for record in packet.records:
            if step - (index < 0) > self.record_steps[index]:
                self.records[index], self.record_steps[index] = record, step - (index < 0)
            index += 1

    def cell_at(self, step: int) -> Cell:
        """Where it begins a step, as far as is known."""
        packet = self.packet
        if packet.step > step:
            return self._earlier_cell
        return packet.next_cell if packet.step < step else packet.cell
