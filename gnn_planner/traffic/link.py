"""A robot's end of the radio: which packets count, whom it has heard, and when it repeats itself."""

import math
from collections import Counter
from typing import TypeAlias

from gnn_planner.planner.planner import Planner
from gnn_planner.schema import schema
from gnn_planner.traffic.packets import Codec, Packet
from gnn_planner.traffic.peers import Peer
from gnn_planner.traffic.timing import Timing
from gnn_planner.value_rules import Count
from gnn_planner.world.grid import Cell

Tile: TypeAlias = tuple[int, int]

_MARGIN = 2  # cells past r_comm in which a peer is kept track of: both may be one move from being in range
_BACK_OFF = 1.7


@schema
class Network:
    """The same for every robot of a fleet."""

    fleet: str = "fleet"
    run: str = ""
    tile: Count = 16  # cells a side. A robot publishes on its own tile and listens to those within range


class Link:
    """`ahead` is the most cells by which a robot's plan leads its body."""

    def __init__(self, network: Network, timing: Timing, planner: Planner, digest: str, ahead: int) -> None:
        sizes = [round_.size for round_ in planner.rounds]
        revisions = sum(round_.revises for round_ in planner.rounds)
        self.codec = Codec(network.fleet, network.run, f"{digest} {sizes} {planner.r_comm}", sizes, revisions)
        self.peers: dict[int, Peer] = {}
        self.far_off: dict[int, float] = {}  # when each robot was last heard out of reach
        self.aside: set[int] = set()  # peers that do not hear this robot
        self.tile: Tile = (0, 0)
        self.tiles: frozenset[Tile] = frozenset()
        self.serial = 0  # of the next packet
        self.sent_at = self.due_at = -math.inf  # the last packet, and the next if nothing happens
        self.missing_until = -math.inf  # packets ask for repeats until then
        self.counters: Counter[str] = Counter()
        self.unsent = 0  # records
        self.timing, self.r_comm = timing, planner.r_comm
        self._tile_size, self._reach = network.tile, int(planner.r_comm) + _MARGIN + 2 * ahead
        self.cell: Cell | None = None
        self._rounds = len(sizes)
        self._records: list[bytes] = []  # of this step
        self._records_before: list[bytes] = []
        self._repeat_until, self._pause = -math.inf, timing.repeat

    def move_to(self, cell: Cell, shape: tuple[int, ...]) -> None:
        if cell == self.cell:
            return
        self.cell, size, reach = cell, self._tile_size, self._reach
        self.tile = (cell[0] // size, cell[1] // size)
        rows, cols = (
            range(max(at - reach, 0) // size, min(at + reach, side - 1) // size + 1)
            for at, side in zip(cell, shape, strict=True)
        )
        tiles = frozenset((row, col) for row in rows for col in cols)
        if tiles != self.tiles:
            self.tiles = tiles

    def is_far(self, sender: int, row: int, col: int) -> bool:
        """Whether a sender is out of reach and already forgotten, as most on a tile are."""
        cell = self.cell or (row, col)
        return max(abs(row - cell[0]), abs(col - cell[1])) > self._reach and sender not in self.peers

    def hear(self, packet: Packet, now: float) -> bool:
        """Take in another robot's packet. Returns False if it is to be ignored."""
        (row, col), peer, reach = self.cell or packet.cell, self.peers.get(packet.sender), self._reach
        r, c = packet.cell
        if not (-reach <= r - row <= reach and -reach <= c - col <= reach):
            if peer is None or packet.boot != peer.packet.boot or packet.serial < peer.packet.serial:
                return False
            del self.peers[packet.sender]
            return True
        if peer is None or packet.boot != peer.packet.boot:
            if peer and packet.boot == peer.last_boot:
                self.counters["earlier_run"] += 1
                return False
            last_boot = peer.packet.boot if peer else None
            self.peers[packet.sender] = peer = Peer(packet, self._rounds, now, last_boot)
        elif packet.serial > peer.packet.serial + 1:
            self.counters["frames_missed"] += packet.serial - peer.packet.serial - 1
            self.ask_for_repeats(now + self.timing.silence)
        if packet.missed and now + self.timing.heartbeat > self._repeat_until:
            self._repeat_for(now + self.timing.heartbeat)
        self.counters["frames_heard"] += 1
        peer.update(packet, now)
        return True

    def ask_for_repeats(self, until: float) -> None:
        if until > self.missing_until:
            self.missing_until = until
            self._repeat_for(max(until, self._repeat_until))

    def _repeat_for(self, until: float) -> None:
        self._repeat_until = until
        self.due_at = self.sent_at + self._pause

    def forget_silent(self, now: float) -> None:
        oldest = now - self.timing.silence
        for sender in [sender for sender, peer in self.peers.items() if peer.heard_at < oldest]:
            del self.peers[sender]

    def partners(self) -> list[Peer]:
        """The peers with which steps can be agreed."""
        return [peer for robot, peer in self.peers.items() if not (peer.packet.fixed or robot in self.aside)]

    def in_range(self, step: int, cell: Cell) -> dict[Cell, Peer]:
        """The peers that begin a step within r_comm of `cell`, by where. No others bear on a decision."""
        (row, col), limit = cell, self.r_comm**2
        neighbours: dict[Cell, Peer] = {}
        for peer in self.partners():
            packet = peer.packet
            r, c = there = packet.cell if packet.step == step else peer.cell_at(step)
            if 0 < (r - row) * (r - row) + (c - col) * (c - col) <= limit and (
                there not in neighbours or neighbours[there].packet.step < packet.step
            ):
                neighbours[there] = peer
        return neighbours

    def peers_within(self, cell: Cell, moves: int) -> list[int]:
        return [
            sender
            for sender, peer in self.peers.items()
            if abs(peer.packet.cell[0] - cell[0]) + abs(peer.packet.cell[1] - cell[1]) <= moves
        ]

    def publish(self, record: bytes) -> None:
        self._records.append(record.rstrip(b"\0"))
        self.unsent += 1

    def begin_step(self, *, follows_on: bool) -> None:
        """Records are numbered back from the newest, so none may be kept across a gap."""
        self._records_before, self._records = self._records if follows_on else [], []
        self.unsent = min(self.unsent, len(self._records_before))

    @property
    def published_before(self) -> int:
        return len(self._records_before)

    def records_to_send(self, now: float) -> tuple[bytes, ...]:
        """The new records; on a lossy radio, the last of every round."""
        records = (*self._records_before[len(self._records) :], *self._records)
        return records if now < self._repeat_until else records[max(len(records) - self.unsent, 0) :]

    def send(self, packet: Packet, now: float, *, news: bool) -> bytes:
        """On a lossy radio, news is repeated soon, and then less and less often."""
        data, timing = self.codec.encode(packet), self.timing
        self._pause = min(timing.repeat if news else self._pause * _BACK_OFF, timing.heartbeat)
        self.serial, self.sent_at, self.unsent = self.serial + 1, now, 0
        self.due_at = now + (self._pause if now < self._repeat_until else timing.heartbeat)
        self.counters["frames_sent"] += 1
        self.counters["bytes_sent"] += len(data)
        return data
