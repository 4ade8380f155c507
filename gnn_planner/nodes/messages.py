"""Our values as standard ROS messages, and the QoS of each kind of topic.

On the grid backend a cell is a metre wide and a stamp's seconds count steps. In the `map` frame x points
along a row and y up the map, from the lower left corner, so rows are flipped here.
"""

import struct
from collections.abc import Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from gnn_planner.robot.signals import Move, Observation, Status
from gnn_planner.world.grid import MOVES, Blocked
from gnn_planner.world.sensing import FREE, ROBOT, UNSEEN, WALL

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_BY_MANY = QoSProfile(depth=256, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RELIABLE = QoSProfile(depth=256)
RADIO = QoSProfile(depth=256, reliability=ReliabilityPolicy.BEST_EFFORT)  # robots repeat what was lost

_OCCUPANCY = {FREE: 0, WALL: 100, ROBOT: 50, UNSEEN: -1}
_TO_OCCUPANCY = np.array([_OCCUPANCY[kind] for kind in sorted(_OCCUPANCY)], np.int8)
_FROM_OCCUPANCY = np.full(256, UNSEEN, np.uint8)  # by the value's byte. Any other value might hide a robot
_FROM_OCCUPANCY[_TO_OCCUPANCY.view(np.uint8)] = sorted(_OCCUPANCY)

_VECTORS = [(float(d_col), float(-d_row)) for d_row, d_col in MOVES.tolist()]
_LEVELS = {
    "stuck": DiagnosticStatus.WARN,
    "rejected": DiagnosticStatus.WARN,
    "duplicate": DiagnosticStatus.ERROR,
}

# A UInt8MultiArray in little-endian CDR: this header and an empty layout, then the length and the bytes.
_CDR_START = b"\x00\x01\x00\x00" + bytes(8)
_CDR_HEADER = struct.Struct("<12sI")


def pack_frame(frame: bytes) -> bytes:
    """A radio frame as a serialised UInt8MultiArray, which saves a third of the cost of each message."""
    return _CDR_HEADER.pack(_CDR_START, len(frame)) + frame


def unpack_frame(serialised: bytes) -> bytes:
    """A message with any other layout gives no bytes, which a robot counts as malformed."""
    if len(serialised) < _CDR_HEADER.size:
        return b""
    start, length = _CDR_HEADER.unpack_from(serialised)
    # The header's third and fourth bytes only tell of padding.
    return serialised[_CDR_HEADER.size :][:length] if start[1] == 1 and not any(start[4:]) else b""


def map_message(blocked: Blocked, *, known: bool) -> OccupancyGrid:
    """An unknown map still tells its size."""
    return _grid_message(np.where(blocked, WALL, FREE) if known else np.full(blocked.shape, UNSEEN))


def read_map(message: OccupancyGrid) -> Blocked:
    """Whatever is not known to be free is blocked."""
    return _read_grid(message) != FREE


def scan_message(observation: Observation, map_height: int) -> OccupancyGrid:
    """The robot is at the centre of the grid, so its origin gives the pose."""
    (row, col), reach = observation.cell, len(observation.scan) // 2
    message = _grid_message(observation.scan)
    message.header.stamp.sec = observation.step
    message.info.origin.position.x = float(col - reach)
    message.info.origin.position.y = float(map_height - 1 - row - reach)
    return message


def read_scan(message: OccupancyGrid, map_height: int, now: float) -> Observation:
    corner, reach = message.info.origin.position, message.info.width // 2
    cell = (map_height - 1 - round(corner.y) - reach, round(corner.x) + reach)
    return Observation(time=now, cell=cell, scan=_read_grid(message), step=message.header.stamp.sec)


def move_message(move: Move) -> Vector3Stamped:
    message = Vector3Stamped()
    message.header.frame_id, message.header.stamp.sec = "map", move.step
    message.vector.x, message.vector.y = _VECTORS[move.move]
    return message


def read_move(message: Vector3Stamped) -> tuple[int, int] | None:
    """The step and the move; None for a vector that is not one of the five."""
    vector = (message.vector.x, message.vector.y)
    return (message.header.stamp.sec, _VECTORS.index(vector)) if vector in _VECTORS else None


def status_message(name: str, status: Status, counters: Mapping[str, int]) -> DiagnosticArray:
    entry = DiagnosticStatus(
        level=_LEVELS.get(status.state, DiagnosticStatus.OK),
        name=name,
        hardware_id=name,
        message=f"{status.state}: {status.reason}" if status.reason else status.state,
        values=[KeyValue(key=key, value=str(count)) for key, count in sorted(counters.items())],
    )
    return DiagnosticArray(status=[entry])


def read_counter(status: DiagnosticStatus, key: str) -> int:
    return sum(int(pair.value) for pair in status.values if pair.key == key and pair.value.isdecimal())


def _grid_message(cells: np.ndarray) -> OccupancyGrid:
    message = OccupancyGrid()
    message.header.frame_id = "map"
    message.info.resolution = 1.0
    message.info.height, message.info.width = cells.shape
    message.data.frombytes(_TO_OCCUPANCY[cells[::-1]].tobytes())
    return message


def _read_grid(message: OccupancyGrid) -> np.ndarray:
    values = np.frombuffer(message.data, np.uint8).reshape(message.info.height, message.info.width)
    return np.ascontiguousarray(_FROM_OCCUPANCY[values[::-1]])
