"""The one message that robots exchange. Every packet carries its sender's whole claim state.

Little-endian, integers only: header, verdict (once decided), request (if any), grants, records, CRC-32.
"""

import hashlib
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from gnn_planner.errors import InputError
from gnn_planner.traffic.claims import SIDES, Grant, Request
from gnn_planner.world.grid import WAIT, Cell
from gnn_planner.world.scenario import MAX_SIDE

VERSION = 2
MAX_PACKET_BYTES = 1200  # one datagram on any link
MAX_GRANTS = 6  # one for each cell beside a moving robot
MAX_STEP = 2**31 - 1
MAX_ID = 2**16 - 1

DECIDING, CONTESTING, GOING, STAYING = range(4)  # the phases of a step

_TAGS = struct.Struct("<BHHH")  # version, fleet, run, model
_HEADER = struct.Struct("<HIIIHHBBBB")  # sender, boot, serial, step, cell, flags, published, two counts
_SENDER_AND_CELL = struct.Struct(f"<{_TAGS.size}xH12xHH")
_VERDICT = struct.Struct("<BIB")  # move, priority, links
_REQUEST = struct.Struct("<HHB")  # cell, a bit for each side; the ticket is the packet's serial
_GRANT = struct.Struct("<HIIHHB")
_LENGTH = struct.Struct("<H")
_CHECK = struct.Struct("<I")
_MISSED, _REQUESTS = 1 << 5, 1 << 6  # flags, above the phase (2 bits) and `behind` (3 bits)


@dataclass(slots=True)
class Packet:
    sender: int
    boot: int  # drawn at random each time the sender starts
    serial: int
    step: int
    cell: Cell  # where the sender begins `step`
    behind: int = WAIT  # the side of `cell` that its body has yet to leave
    phase: int = DECIDING
    move: int = WAIT  # these three only after DECIDING
    priority: int = 0
    links: int = 0  # the sender's place in a chain of followers, as far as it knows
    missed: bool = False  # it has lost packets of late, and asks its neighbours to repeat theirs
    published: int = 0  # rounds of `step` for which it has made a record
    records: tuple[bytes, ...] = ()  # the latest ones, oldest first, without their trailing zeros
    request: Request | None = None
    grants: tuple[Grant, ...] = ()


class PacketError(ValueError):
    """Its one argument names the counter: malformed, oversized, other_fleet, earlier_run or other_model."""


class Codec:
    """Writes and reads the packets of one run of one fleet. `sizes` are the bytes of each round's record."""

    def __init__(self, fleet: str, run: str, model: str, sizes: Sequence[int]) -> None:
        self._sizes = tuple(sizes)
        digests = [hashlib.sha256(name.encode()).digest() for name in (fleet, run, model)]
        self._tags = _TAGS.pack(VERSION, *(int.from_bytes(digest[:2], "little") for digest in digests))
        # The short tags say why a packet is refused. The checksum starts from the whole names.
        self._check_seed = zlib.crc32(b"".join(digests))
        fixed = _TAGS.size + _HEADER.size + _VERDICT.size + _REQUEST.size + _CHECK.size
        largest = fixed + MAX_GRANTS * _GRANT.size + sum(size + _LENGTH.size for size in sizes)
        if largest > MAX_PACKET_BYTES:
            raise InputError(
                "model", f"its packets could take {largest} bytes; the limit is {MAX_PACKET_BYTES}"
            )

    def encode(self, packet: Packet) -> bytes:
        request, grants, records = packet.request, packet.grants, packet.records
        flags = packet.phase | packet.behind << 2 | _MISSED * packet.missed | (_REQUESTS if request else 0)
        header = _HEADER.pack(
            packet.sender,
            packet.boot,
            packet.serial,
            packet.step,
            *packet.cell,
            flags,
            packet.published,
            len(grants),
            len(records),
        )
        parts = [self._tags, header]
        if packet.phase != DECIDING:
            parts.append(_VERDICT.pack(packet.move, packet.priority, packet.links))
        if request:
            parts.append(_REQUEST.pack(*request.cell, sum(1 << side for side in request.sides)))
        for grant in grants:
            parts.append(_GRANT.pack(grant.robot, grant.boot, grant.ticket, *grant.cell, grant.side))
        for record in records:
            parts += _LENGTH.pack(len(record)), record
        body = b"".join(parts)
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
        sender, boot, serial, step, row, col, flags, published, grant_count, record_count = fields
        at, rounds = _TAGS.size + _HEADER.size, len(self._sizes)
        phase, behind = flags & 3, flags >> 2 & 7
        move = priority = links = 0
        if phase != DECIDING:
            move, priority, links = _VERDICT.unpack_from(body, at)
            at += _VERDICT.size
        request = None
        if flags & _REQUESTS:
            r, c, sides = _REQUEST.unpack_from(body, at)
            request = Request(
                sender, boot, serial, (r, c), tuple(side for side in SIDES if sides >> side & 1)
            )
            at += _REQUEST.size
        sound = behind <= 4 and move <= 4 and step <= MAX_STEP and row < MAX_SIDE and col < MAX_SIDE
        sound &= record_count <= rounds and published <= rounds and grant_count <= MAX_GRANTS
        grants, records = [], []
        for _ in range(grant_count):
            robot, robot_boot, ticket, r, c, side = _GRANT.unpack_from(body, at)
            grants.append(Grant(robot, robot_boot, ticket, (r, c), side))
            sound &= side in SIDES
            at += _GRANT.size
        for index in range(published - record_count, published):
            (length,) = _LENGTH.unpack_from(body, at)
            at += _LENGTH.size + length
            records.append(body[at - length : at])
            sound &= length <= self._sizes[index % rounds]
        if not sound or at != len(body):
            raise PacketError("malformed")
        state = (behind, phase, move, priority, links, bool(flags & _MISSED), published)
        rest = (tuple(records), request, tuple(grants))
        return Packet(sender, boot, serial, step, (row, col), *state, *rest)
