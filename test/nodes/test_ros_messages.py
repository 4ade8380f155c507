import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import MultiArrayDimension, UInt8MultiArray

from gnn_planner.nodes import messages
from gnn_planner.robot.signals import Move, Observation, Status
from gnn_planner.world.grid import UP
from gnn_planner.world.sensing import UNSEEN

quick = settings(max_examples=40, deadline=None, derandomize=True)


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@quick
@given(st.binary(max_size=1300))
def test_frames_are_real_uint8_multi_arrays(frame):
    assert bytes(deserialize_message(messages.pack_frame(frame), UInt8MultiArray).data) == frame
    assert messages.unpack_frame(serialize_message(UInt8MultiArray(data=frame))) == frame


def test_a_message_that_is_no_frame_gives_no_bytes():
    message = UInt8MultiArray(data=b"frame")
    message.layout.dim = [MultiArrayDimension(label="rows", size=5)]
    assert messages.unpack_frame(serialize_message(message)) == messages.unpack_frame(b"\0\1") == b""


@quick
@given(arrays(np.uint8, (5, 5), elements=st.integers(0, 3)), st.integers(0, 29), st.integers(0, 99))
def test_a_scan_keeps_its_cells_pose_and_step(scan, row, col):
    message = messages.scan_message(Observation(0.0, (row, col), scan, step=7), map_height=30)
    seen = messages.read_scan(over_the_wire(message), map_height=30, now=1.5)
    assert (seen.time, seen.cell, seen.step) == (1.5, (row, col), 7)
    assert np.array_equal(seen.scan, scan)


def test_an_uncertain_value_is_unseen_in_a_scan_and_blocked_in_a_map():
    message = messages.map_message(np.zeros((1, 1), bool), known=True)
    for value in (1, 51, 99, -2):
        message.data[0] = value
        assert messages.read_scan(message, map_height=1, now=0.0).scan.item() == UNSEEN
        assert messages.read_map(message).all()


def test_a_map_starts_at_its_lower_left_corner_and_an_unknown_one_tells_only_its_size():
    blocked = np.array([[1, 0, 0], [0, 0, 0]], bool)
    message = over_the_wire(messages.map_message(blocked, known=True))
    assert list(message.data) == [0, 0, 0, 100, 0, 0]
    assert np.array_equal(messages.read_map(message), blocked)
    unknown = messages.map_message(blocked, known=False)
    assert (list(unknown.data), messages.read_map(unknown).shape) == ([-1] * 6, (2, 3))


def test_only_the_five_moves_are_read_and_up_is_plus_y():
    for move in range(5):
        assert messages.read_move(over_the_wire(messages.move_message(Move(3, move, (0, 0))))) == (3, move)
    message = messages.move_message(Move(0, UP, (0, 0)))
    assert (message.vector.x, message.vector.y) == (0, 1)
    for x in (1.0, 0.5, float("nan")):
        message.vector.x = x
        assert messages.read_move(message) is None


def test_a_status_carries_its_reason_and_counters():
    (status,) = over_the_wire(
        messages.status_message("robot_1", Status("stuck", "why"), {"timeouts": 2})
    ).status
    assert (status.name, status.message, status.level) == ("robot_1", "stuck: why", status.WARN)
    assert (messages.read_counter(status, "timeouts"), messages.read_counter(status, "moves")) == (2, 0)
