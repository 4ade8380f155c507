"""A robot's end of the radio: which frames count, whom it has heard, and when it repeats itself."""

import math
from collections import Counter, deque
from dataclasses import dataclass

from gnn_planner.decision.planner import Planner
from gnn_planner.errors import InputError
from gnn_planner.robot.frames import Codec, Frame
from gnn_planner.robot.peers import Peer
from gnn_planner.robot.signals import Tile
from gnn_planner.robot.timing import Timing
from gnn_planner.world.grid import Cell

_MARGIN = 2  # cells past r_comm in which a peer is kept track of: both may be one move from being in range
_LOSSY_REPEATS = 25  # after a frame is missed, the radio counts as lossy for this many repeat periods


@dataclass(frozen=True, kw_only=True)
class Network:
    """The same for every robot of a fleet."""

    fleet: str = "fleet"
    run: str = ""
    tile: int = 16  # cells a side. A robot publishes on its own tile and listens to those within range

    def __post_init__(self) -> None:
        if self.tile < 1:
            raise InputError("tile", f"{self.tile} is not a positive number of cells")


class Link:
    def __init__(
        self, network: Network, timing: Timing, planner: Planner, digest: str, counters: Counter[str]
    ) -> None:
        sizes = [round_.size for round_ in planner.rounds]
        self.codec = Codec(network.fleet, network.run, f"{digest} {sizes} {planner.r_comm}", sizes)
        self.peers: dict[int, Peer] = {}
        self.tile: Tile = (0, 0)
        self.tiles: frozenset[Tile] = frozenset()
        self.serial = 0  # of the next frame
        self.sent_at = -math.inf
        self.unsent = 0  # records
        self._tile_size, self._timing, self._counters = network.tile, timing, counters
        self._reach = int(planner.r_comm) + _MARGIN
        self._cell: Cell | None = None
        self._rounds = len(sizes)
        self._records: deque[bytes] = deque(maxlen=len(sizes))
        self._missed_until = self._repeat_until = -math.inf

    def move_to(self, cell: Cell, shape: tuple[int, ...]) -> None:
        if cell == self._cell:
            return
        self._cell, size, reach = cell, self._tile_size, self._reach
        self.tile = (cell[0] // size, cell[1] // size)
        rows, cols = (
            range(max(at - reach, 0) // size, min(at + reach, side - 1) // size + 1)
            for at, side in zip(cell, shape, strict=True)
        )
        tiles = frozenset((row, col) for row in rows for col in cols)
        if tiles != self.tiles:
            self.tiles = tiles

    def hear(self, frame: Frame, now: float) -> bool | None:
        """Returns whether another robot's frame held news, or None if it is to be ignored."""
        cell, peer = self._cell or frame.cell, self.peers.get(frame.sender)
        if abs(frame.cell[0] - cell[0]) > self._reach or abs(frame.cell[1] - cell[1]) > self._reach:
            if peer is None or frame.boot != peer.frame.boot or frame.serial < peer.frame.serial:
                return None
            del self.peers[frame.sender]
            return True
        if frame.missed:
            self._repeat_until = max(self._repeat_until, now + self._timing.heartbeat)
        if peer is None or frame.boot != peer.frame.boot:
            if peer and frame.boot == peer.last_boot:
                self._counters["earlier_run"] += 1
                return None
            last_boot = peer.frame.boot if peer else None
            self.peers[frame.sender] = peer = Peer(frame, self._rounds, now, last_boot)
            peer.update(frame, now)
            return True
        if frame.serial > peer.frame.serial + 1:
            self._counters["frames_missed"] += frame.serial - peer.frame.serial - 1
            self.ask_for_repeats(now, _LOSSY_REPEATS)
        return peer.update(frame, now)

    def ask_for_repeats(self, now: float, periods: int) -> None:
        self._missed_until = max(self._missed_until, now + periods * self._timing.repeat)
        self._repeat_until = max(self._repeat_until, self._missed_until)

    def forget_silent(self, now: float) -> None:
        oldest = now - self._timing.silence
        for sender in [sender for sender, peer in self.peers.items() if peer.heard_at < oldest]:
            del self.peers[sender]

    def publish(self, record: bytes) -> None:
        self._records.append(record.rstrip(b"\0"))
        self.unsent = min(self.unsent + 1, self._rounds)

    def drop_records(self) -> None:
        """Records are numbered back from the newest, so none may be kept across a gap."""
        self._records.clear()
        self.unsent = 0

    def next_repeat(self) -> float:
        soon = self.sent_at + self._timing.repeat
        return soon if soon < self._repeat_until else self.sent_at + self._timing.heartbeat

    def missed(self, now: float) -> bool:
        return now < self._missed_until

    def take_records(self, now: float) -> tuple[bytes, ...]:
        """The new records; on a lossy radio, the last of every round."""
        records = tuple(self._records)
        first = 0 if now < self._repeat_until else len(records) - self.unsent
        self.unsent = 0
        return records[first:]

    def send(self, frame: Frame, now: float) -> bytes:
        data = self.codec.encode(frame)
        self.serial, self.sent_at = self.serial + 1, now
        self._counters["frames_sent"] += 1
        self._counters["bytes_sent"] += len(data)
        return data
