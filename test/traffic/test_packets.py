import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnn_planner.errors import InputError
from gnn_planner.traffic.packets import (
    DECIDING,
    MAX_ACKS,
    MAX_AHEAD,
    MAX_ID,
    MAX_PACKET_BYTES,
    MAX_STEP,
    Codec,
    Packet,
    PacketError,
    Visit,
)
from gnn_planner.traffic.reservations import Claim
from gnn_planner.traffic.strips import MAX_CORNERS, Strip
from gnn_planner.world.grid import beside

FIXED = (24, 700, 587, 17)  # the largest that fit
SIZES = (*FIXED, 17, 17, 17)
CODEC = Codec("fleet", "run", "model", SIZES, revisions=3)
QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)

u16, u32 = st.integers(0, 2**16 - 1), st.integers(0, 2**32 - 1)
cells, moves = st.tuples(*[st.integers(0, 2047)] * 2), st.integers(0, 4)
corners = st.lists(st.tuples(*[st.integers(0, 30)] * 2), min_size=1, max_size=MAX_CORNERS)
strips = st.builds(
    lambda points, radius: Strip.along(np.array(points, float), radius),
    corners,
    st.integers(0, 2000).map(lambda millimetres: millimetres / 1000),
)
claims = st.builds(Claim, strips, st.none() | strips, u32, st.lists(u32, max_size=MAX_ACKS).map(tuple))


@st.composite
def packets(draw):
    packet = Packet(draw(u16), draw(u32), draw(u32), draw(st.integers(0, MAX_STEP)), draw(cells))
    packet.phase = draw(st.integers(0, 3))
    packet.missed, packet.fixed, packet.vague = (draw(st.booleans()) for _ in range(3))
    if packet.phase != DECIDING:
        packet.move, packet.priority, packet.links = draw(moves), draw(u32), draw(st.integers(0, 255))
    packet.published = draw(st.integers(1, len(SIZES)))
    packet.published_before = draw(st.integers(0, len(SIZES)))
    sizes = SIZES[packet.published : packet.published_before] + SIZES[: packet.published]
    sizes = sizes[draw(st.integers(0, len(sizes))) :]
    packet.records = tuple(b"\xa5" * draw(st.sampled_from([0, 1, size])) for size in sizes)
    cell, later = packet.next_cell, []
    for age in sorted(draw(st.lists(st.integers(0, min(packet.step, 9999)), max_size=MAX_AHEAD))):
        later.insert(0, Visit(packet.step - age, cell))
        cell = beside(cell, draw(st.integers(1, 4)))
    packet.route = (Visit(0, cell), *later)
    if claim := draw(st.none() | claims):
        packet.claim, packet.blocked_by = claim, draw(st.none() | st.integers(0, MAX_ID))
    return packet


def refusal(data, codec=CODEC):
    with pytest.raises(PacketError) as error:
        codec.decode(data)
    return error.value.args[0]


@QUICK
@given(packets())
def test_any_packet_fits_a_datagram_and_reads_back(packet):
    data = CODEC.encode(packet)
    assert len(data) <= MAX_PACKET_BYTES
    if (read := CODEC.decode(data)) != packet:  # only for lack of room
        newest = packet.records[-len(read.records) :]
        assert read == replace(packet, claim=None, blocked_by=None, records=newest)
        bare = CODEC.encode(replace(packet, records=()))
        assert len(bare) + sum(2 + len(record) for record in packet.records) > MAX_PACKET_BYTES
    assert CODEC.peek(data) == (packet.sender, *packet.cell)


@QUICK
@given(
    packets(), st.lists(st.tuples(st.integers(7, 80), st.binary(max_size=3), st.integers(0, 3)), max_size=4)
)
def test_damage_under_a_good_checksum_is_refused_or_gives_a_sound_packet(packet, edits):
    body = bytearray(CODEC.encode(packet)[:-4])
    for at, new, cut in edits:
        body[at : at + cut] = new
    try:
        read = CODEC.decode(bytes(body) + zlib.crc32(body, CODEC._check_seed).to_bytes(4, "little"))
    except PacketError as error:
        assert error.args[0] in ("malformed", "oversized")
    else:
        assert CODEC.decode(CODEC.encode(read)) == read
        assert read.move <= 4 and read.route[-1].cell == read.next_cell
        sizes = SIZES[: read.published_before] + SIZES[: read.published]
        assert len(read.records) <= len(sizes)
        assert all(len(record) <= size for record, size in zip(read.records[::-1], sizes[::-1], strict=False))


def test_the_largest_claim_waits_for_a_packet_that_has_room():
    strip = Strip.along(np.zeros((MAX_CORNERS, 2)), 0.2)
    claim, records = Claim(strip, strip, 1, tuple(range(MAX_ACKS))), tuple(b"\xa5" * size for size in FIXED)
    packet = Packet(1, 2, 3, 4, (5, 6), published=len(FIXED), claim=claim)
    assert CODEC.decode(CODEC.encode(packet)).claim == claim
    read = CODEC.decode(CODEC.encode(replace(packet, records=records)))
    assert (read.claim, read.records) == (None, records)


def test_revisions_that_overflow_a_packet_displace_its_oldest_records():
    records = tuple(b"\xa5" * size for size in SIZES)
    read = CODEC.decode(CODEC.encode(Packet(1, 2, 3, 4, (5, 6), published=len(SIZES), records=records)))
    assert (read.published, read.records) == (len(SIZES), records[2:])


def test_every_truncation_and_flipped_bit_is_refused():
    data = CODEC.encode(Packet(1, 2, 3, 4, (5, 6), published=1, records=(b"beacon",)))
    for at in range(len(data)):
        assert refusal(data[:at]) == "malformed"
        for bit in range(8):
            assert refusal(data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :])


def test_a_refusal_names_its_cause():
    packet = Packet(1, 2, 3, 4, (5, 6))
    assert refusal(Codec("other", "run", "model", FIXED).encode(packet)) == "other_fleet"
    assert refusal(Codec("fleet", "other", "model", FIXED).encode(packet)) == "earlier_run"
    assert refusal(Codec("fleet", "run", "other", FIXED).encode(packet)) == "other_model"
    assert refusal(CODEC.encode(packet) + bytes(MAX_PACKET_BYTES)) == "oversized"
    assert refusal(CODEC.encode(replace(packet, published=1, records=(bytes(25),)))) == "malformed"
    assert refusal(CODEC.encode(replace(packet, published=1, records=(b"", b"")))) == "malformed"


def test_a_model_whose_packets_cannot_fit_is_refused():
    with pytest.raises(InputError, match="limit is 1400"):
        Codec("fleet", "run", "model", (SIZES[0] + 1, *SIZES[1:]), revisions=3)
