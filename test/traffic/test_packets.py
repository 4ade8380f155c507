import zlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnn_planner.errors import InputError
from gnn_planner.traffic.claims import SIDES, Grant, Request
from gnn_planner.traffic.packets import (
    DECIDING,
    MAX_GRANTS,
    MAX_PACKET_BYTES,
    MAX_STEP,
    Codec,
    Packet,
    PacketError,
)

SIZES = (24, 560, 468, 6)  # the largest that fit
CODEC = Codec("fleet", "run", "model", SIZES)
QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)

u16, u32 = st.integers(0, 2**16 - 1), st.integers(0, 2**32 - 1)
cells, moves, sides = st.tuples(*[st.integers(0, 2047)] * 2), st.integers(0, 4), st.sampled_from(SIDES)


@st.composite
def packets(draw):
    packet = Packet(draw(u16), draw(u32), draw(u32), draw(st.integers(0, MAX_STEP)), draw(cells), draw(moves))
    packet.phase, packet.missed = draw(st.integers(0, 3)), draw(st.booleans())
    if packet.phase != DECIDING:
        packet.move, packet.priority, packet.links = draw(moves), draw(u32), draw(st.integers(0, 255))
    packet.published = draw(st.integers(1, len(SIZES)))
    rounds = range(packet.published - draw(st.integers(0, len(SIZES))), packet.published)
    packet.records = tuple(b"\xa5" * draw(st.sampled_from([0, 1, SIZES[index]])) for index in rounds)
    if wanted := tuple(sorted(draw(st.sets(sides)))):
        packet.request = Request(packet.sender, packet.boot, packet.serial, draw(cells), wanted)
    packet.grants = tuple(draw(st.lists(st.builds(Grant, u16, u32, u32, cells, sides), max_size=MAX_GRANTS)))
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
    assert CODEC.decode(data) == packet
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
        assert max(read.move, read.behind) <= 4
        first = read.published - len(read.records)
        assert all(len(record) <= SIZES[index] for index, record in enumerate(read.records, first))


def test_every_truncation_and_flipped_bit_is_refused():
    data = CODEC.encode(Packet(1, 2, 3, 4, (5, 6), published=1, records=(b"beacon",)))
    for at in range(len(data)):
        assert refusal(data[:at]) == "malformed"
        for bit in range(8):
            assert refusal(data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :])


def test_a_refusal_names_its_cause():
    packet = Packet(1, 2, 3, 4, (5, 6))
    assert refusal(Codec("other", "run", "model", SIZES).encode(packet)) == "other_fleet"
    assert refusal(Codec("fleet", "other", "model", SIZES).encode(packet)) == "earlier_run"
    assert refusal(Codec("fleet", "run", "other", SIZES).encode(packet)) == "other_model"
    assert refusal(CODEC.encode(packet) + bytes(MAX_PACKET_BYTES)) == "oversized"
    assert refusal(CODEC.encode(replace(packet, published=1, records=(bytes(25),)))) == "malformed"


def test_a_model_whose_packets_cannot_fit_is_refused():
    with pytest.raises(InputError, match="limit is 1200"):
        Codec("fleet", "run", "model", (24, 600, 600, 6))
