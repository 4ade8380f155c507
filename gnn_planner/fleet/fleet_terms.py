"""The parts of a fleet file, its map and its model that must be the same on every robot."""

import zlib

from gnn_planner.fleet.fleet import Fleet
from gnn_planner.planner.manifest import Manifest
from gnn_planner.traffic.packets import VERSION
from gnn_planner.traffic.terms import Terms
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.layout import Layout


def terms_of(fleet: Fleet, timing: Timing, manifest: Manifest, layout: Layout) -> Terms:
    settings, frame = fleet.settings, layout.frame
    shifted = (metres for point in layout.points.values() for metres in point)
    return {
        "version": str(VERSION),  # of the packets
        "robots": _checksum([robot.name for robot in fleet.robots]),  # an id is a place in this list
        "cell_size": _numbers(frame.cell_size),
        "radius": _numbers(fleet.radius),
        "turret_radius": _numbers(fleet.turret_radius),
        "grid_size": f"{frame.width}x{frame.height}",
        "grid_origin": _numbers(*frame.origin),
        "map": _checksum(
            (zlib.crc32(layout.blocked.tobytes() + layout.closed.tobytes()), _numbers(*shifted))
        ),
        "timing": _checksum(_numbers(*vars(timing).values())),
        "model": _checksum(manifest.digest),
        "r_comm": _numbers(settings.radio_range(manifest)),
        "escape": str(settings.escape).lower(),
        "guidance": str(settings.guidance).lower(),
        "delayed_hops": str(settings.delayed_hops).lower(),
    }


def _numbers(*values: float) -> str:
    """Rounded, since two processors may differ in a sine's last bit."""
    return ",".join(f"{round(value, 5) + 0.0:.12g}" for value in values)


def _checksum(value: object) -> str:
    return f"#{zlib.crc32(repr(value).encode()):08x}"
