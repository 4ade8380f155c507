"""Topic and robot names."""

import re
from pathlib import Path

MAP_FRAME = "map"
DEFAULT_FLEET = "fleet"
UAV = "uav"  # in place of a robot's name
SIMULATION = "sim_"  # how the name of a simulated fleet begins

DIAGNOSTICS = "diagnostics"  # in the root namespace, where the standard tools look for it
# In the fleet's namespace
MAP = "map"
OVERHEAD_MAP = "overhead_map"
REPORTS = "reports"
STOP = "stop"
STOP_RECORD = "stop_record"
TERMS = "terms"
POSES = "poses"
GOALS = "goals"
MARKERS = "markers"
CLICK = "clicked_point"
FOOTPRINT = "uav/footprint"
# In a robot's namespace
GOAL = "goal_pose"
SCAN = "cell_scan"
MOVE = "move"


def in_fleet(fleet: str, *parts: str) -> str:
    """An absolute name. `fleet` may come with or without its leading slash."""
    return "/".join(("", fleet.strip("/"), *parts))


def robot_name(robot: int) -> str:
    return f"robot_{robot}"


def list_some(robots: list[str]) -> str:
    return ", ".join(robots[:5]) + (f" and {len(robots) - 5} more" if len(robots) > 5 else "")


def radio_topic(tile: tuple[int, int]) -> str:
    """In the fleet's namespace."""
    return f"radio/row{tile[0]}_col{tile[1]}"


def is_name(text: str) -> bool:
    """Whether it can be one part of a topic's name."""
    return re.fullmatch(r"(?!.*__)[A-Za-z][A-Za-z0-9_]{0,31}", text) is not None


def fleet_named(given: str) -> str | None:
    """The name, if `given` is a fleet's name and not its file."""
    return given.strip("/") if is_name(given.strip("/")) and not Path(given).is_file() else None


def is_simulation(fleet: str) -> bool:
    return fleet.strip("/").startswith(SIMULATION)
