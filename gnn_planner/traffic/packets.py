"""The one message that robots exchange.

Little-endian, integers only: header, verdict (once decided), route, claim (if any), records, CRC-32.
"""

import hashlib
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from gnn_planner.errors import InputError
from gnn_planner.traffic.reservations import Claim
from gnn_planner.traffic.strips import Strip
from gnn_planner.world.grid import WAIT, Cell, beside, move_between
from gnn_planner.world.scenario import MAX_SIDE

VERSION = 4
MAX_PACKET_BYTES = 1400  # one datagram on Wi-Fi and Ethernet
MAX_AHEAD = 12  # moves in a route
MAX_ACKS = 64
MAX_STEP = 2**31 - 1
MAX_ID = 2**16 - 2

DECIDING, CONTESTING, GOING, STAYING = range(4)  # the phases of a step

_TAGS = struct.Struct("<BHHH")  # version, fleet, run, model
_HEADER = struct.Struct("<HIIIHHBBBBB")  # sender, boot, serial, step, cell, flags, and four counts
_SENDER_AND_CELL = struct.Struct(f"<{_TAGS.size}xH12xHH")
_VERDICT = struct.Struct("<BIB")  # move, priority, links
_CLAIM = struct.Struct("<IHBBB")  # ticket, who is in the way, the bytes of both strips, acks
_LENGTH = struct.Struct("<H")
_CHECK = struct.Struct("<I")
_MISSED, _FIXED, _VAGUE, _CLAIMS = (1 << bit for bit in range(2, 6))  # flags, above the phase
_NOBODY = MAX_ID + 1
_OLDEST = 2**14 - 1  # steps: a move of a route takes two bytes, its age above its direction


class Visit(NamedTuple):
    step: int  # in which the robot enters the cell
    cell: Cell


@dataclass(slots=True)
class Packet:
    sender: int
    boot: int  # drawn at random each time the sender starts
    serial: int
    step: int
    cell: Cell  # where the sender's plan has it as `step` begins
    phase: int = DECIDING
    move: int = WAIT  # these three only after DECIDING
    priority: int = 0
    links: int = 0  # the sender's place in a chain of followers, as far as it knows
    missed: bool = False  # it has lost packets of late, and asks its neighbours to repeat theirs
    published: int = 0  # rounds of `step` for which it has made a record
    published_before: int = 0  # the same of the step before, into which `records` may reach back
    records: tuple[bytes, ...] = ()  # the latest ones, oldest first, without their trailing zeros
    route: tuple[Visit, ...] = ()  # up to `next_cell`. The first visit's step is not sent, and reads as 0
    fixed: bool = False  # it cannot drive, so it will not make way
    vague: bool = False  # its pose may be further out than its claim allows for
    claim: Claim | None = None
    blocked_by: int | None = None  # with a claim: the parked robot that it cannot get past

    @property
    def next_cell(self) -> Cell:
        return beside(self.cell, self.move) if self.phase == GOING else self.cell


class PacketError(ValueError):
    """Its one argument names the counter: malformed, oversized, other_fleet, earlier_run or other_model."""


class Codec:
    """Writes and reads the packets of one run of one fleet.

    `sizes` are the bytes of each round's record. A step may end without the last `revisions` of those rounds.
    """

    def __init__(self, fleet: str, run: str, model: str, sizes: Sequence[int], revisions: int = 0) -> None:
        self._sizes = tuple(sizes)
        digests = [hashlib.sha256(name.encode()).digest() for name in (fleet, run, model)]
        self._tags = _TAGS.pack(VERSION, *(int.from_bytes(digest[:2], "little") for digest in digests))
        # The short tags say why a packet is refused. The checksum starts from the whole names.
        self._check_seed = zlib.crc32(b"".join(digests))
        fixed = _TAGS.size + _HEADER.size + _VERDICT.size + 2 * MAX_AHEAD + _CHECK.size
        largest = fixed + sum(size + _LENGTH.size for size in sizes[: len(sizes) - revisions])
        if largest > MAX_PACKET_BYTES:
            raise InputError(
                "model", f"its packets could take {largest} bytes; the limit is {MAX_PACKET_BYTES}"
            )

    def encode(self, packet: Packet) -> bytes:
        """What does not fit is left out: first the claim, and then the oldest records."""
        route, records = packet.route, [_LENGTH.pack(len(one)) + one for one in packet.records]
        moves = [
            min(packet.step - step, _OLDEST) << 2 | (move_between(cell, before.cell) or 1) - 1
            for before, (step, cell) in pairwise(route)
        ]
        plan = struct.pack(f"<{len(moves)}H", *moves)
        if packet.phase != DECIDING:
            plan = _VERDICT.pack(packet.move, packet.priority, packet.links) + plan
        claim = _pack_claim(packet.claim, packet.blocked_by) if packet.claim else b""
        room = MAX_PACKET_BYTES - _TAGS.size - _HEADER.size - len(plan) - sum(map(len, records)) - _CHECK.size
        if len(claim) > room:
            claim = b""  # it goes in the next packet
        while room < 0:  # A robot revises only after its neighbours are past the first rounds.
            room += len(records.pop(0))
        flags = packet.phase | _MISSED * packet.missed | _FIXED * packet.fixed
        flags |= _VAGUE * packet.vague | _CLAIMS * bool(claim)
        origin = (packet.sender, packet.boot, packet.serial, packet.step, *packet.cell)
        counts = (packet.published, packet.published_before, len(moves), len(records))
        body = self._tags + _HEADER.pack(*origin, flags, *counts) + plan + claim + b"".join(records)
        return body + _CHECK.pack(zlib.crc32(body, self._check_seed))

    def peek(self, data: bytes) -> tuple[int, int, int] | None:
        """The sender, row and column, unchecked, of what looks like a packet of this run."""
        if _SENDER_AND_CELL.size <= len(data) <= MAX_PACKET_BYTES and data.startswith(self._tags):
            return _SENDER_AND_CELL.unpack_from(data)
        return None

    def decode(self, data: bytes) -> Packet:
        """Raises PacketError, and nothing else, for any bytes that are not a packet of this run."""
        if len(data) > MAX_PACKET_BYTES:
            raise PacketError("oversized")
        if len(data) < _TAGS.size + _HEADER.size + _CHECK.size or data[0] != VERSION:
            raise PacketError("malformed")
        if not data.startswith(self._tags):
            tags = zip(_TAGS.unpack_from(data)[1:], _TAGS.unpack(self._tags)[1:], strict=True)
            wrong = [theirs != ours for theirs, ours in tags].index(True)
            raise PacketError(("other_fleet", "earlier_run", "other_model")[wrong])
        body = data[: -_CHECK.size]
        if _CHECK.unpack_from(data, len(body))[0] != zlib.crc32(body, self._check_seed):
            raise PacketError("malformed")
        try:
            return self._parse(body)
        except struct.error as error:
            raise PacketError("malformed") from error

    def _parse(self, body: bytes) -> Packet:
        fields = _HEADER.unpack_from(body, _TAGS.size)
        sender, boot, serial, step, row, col, flags, published, before, move_count, record_count = fields
        at, rounds = _TAGS.size + _HEADER.size, len(self._sizes)
        packet = Packet(sender, boot, serial, step, (row, col), flags & 3)
        packet.published, packet.published_before = published, before
        packet.missed, packet.fixed = bool(flags & _MISSED), bool(flags & _FIXED)
        packet.vague = bool(flags & _VAGUE)
        if packet.phase != DECIDING:
            packet.move, packet.priority, packet.links = _VERDICT.unpack_from(body, at)
            at += _VERDICT.size
        _require(packet.move <= 4 and step <= MAX_STEP and row < MAX_SIDE and col < MAX_SIDE)
        _require(published <= rounds and before <= rounds and record_count <= published + before)
        _require(move_count <= MAX_AHEAD)
        cell, visits = packet.next_cell, []
        for move in reversed(struct.unpack_from(f"<{move_count}H", body, at)):
            visits.append(Visit(step - (move >> 2), cell))
            cell = beside(cell, (move & 3) + 1)
        packet.route, at = (Visit(0, cell), *reversed(visits)), at + 2 * move_count
        if flags & _CLAIMS:
            packet.claim, packet.blocked_by, at = _unpack_claim(body, at)
        records = []
        for index in range(published - record_count, published):
            (length,) = _LENGTH.unpack_from(body, at)
            at += _LENGTH.size + length
            records.append(body[at - length : at])
            _require(length <= self._sizes[index + before * (index < 0)])
        _require(at == len(body))
        packet.records = tuple(records)
        return packet


def _pack_claim(claim: Claim, blocked_by: int | None) -> bytes:
    held, wanted, acks = claim.held.data, claim.wanted.data if claim.wanted else b"", claim.acks[:MAX_ACKS]
    blocker = _NOBODY if blocked_by is None else blocked_by
    head = _CLAIM.pack(claim.ticket, blocker, len(held), len(wanted), len(acks))
    return head + held + wanted + struct.pack(f"<{len(acks)}I", *acks)


def _unpack_claim(body: bytes, at: int) -> tuple[Claim, int | None, int]:
    """The claim, who is in the way, and where the next part begins."""
    ticket, blocker, held_size, wanted_size, ack_count = _CLAIM.unpack_from(body, at)
    _require(Strip.fits(held_size) and (not wanted_size or Strip.fits(wanted_size)))
    middle = at + _CLAIM.size + held_size
    end = middle + wanted_size
    acks = struct.unpack_from(f"<{ack_count}I", body, end)
    held, wanted = Strip(body[middle - held_size : middle]), Strip(body[middle:end]) if wanted_size else None
    return Claim(held, wanted, ticket, acks), None if blocker == _NOBODY else blocker, end + 4 * ack_count


def _require(sound: bool) -> None:
    if not sound:
        raise PacketError("malformed")
