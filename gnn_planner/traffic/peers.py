"""What a robot remembers of a neighbour."""

from gnn_planner.planner.ranking import is_last_ranking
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
        for place, record in enumerate(packet.records, packet.published - len(packet.records)):
            made_in, index = (step, place) if place >= 0 else (step - 1, place + packet.published_before)
            if made_in > self.record_steps[index]:
                self.records[index], self.record_steps[index] = record, made_in

    def latest_record(self, step: int, first: int) -> int | None:
        """The last round, from `first` on, of which its record for this step has come."""
        rounds = range(len(self.records) - 1, first - 1, -1)
        return next((index for index in rounds if self.record_steps[index] == step), None)

    def owes_revision(self, step: int, ranking: int, revision: int) -> bool:
        """Whether its rankings so far say that it makes a record in the round `revision` of this step."""
        latest = self.latest_record(step, ranking)
        return latest is not None and (latest >= revision or not is_last_ranking(self.records[latest]))

    def cell_at(self, step: int) -> Cell:
        """Where it begins a step, as far as is known."""
        packet = self.packet
        if packet.step > step:
            return self._earlier_cell
        return packet.next_cell if packet.step < step else packet.cell
