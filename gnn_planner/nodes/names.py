"""Topic and robot names. This module imports no ROS, so that the process list can use it."""

from gnn_planner.robot.signals import Tile

MAP_FRAME = "map"
SIMULATION = "sim_"  # how the name of a simulated fleet begins

DIAGNOSTICS = "diagnostics"  # in the root namespace, where the standard tools look for it
# In the fleet's namespace
MAP = "map"
OVERHEAD_MAP = "overhead_map"
REPORTS = "reports"
STOP = "stop"
STOP_RECORD = "stop_record"
POSES = "poses"
# In a robot's namespace
GOAL = "goal_pose"
SCAN = "cell_scan"
MOVE = "move"


def in_fleet(fleet: str, *parts: str) -> str:
    """An absolute name. `fleet` may come with or without its leading slash."""
    return "/".join(("", fleet.strip("/"), *parts))


def robot_name(robot: int) -> str:
    return f"robot_{robot}"


def radio_topic(tile: Tile) -> str:
    """In the fleet's namespace."""
    return f"radio/row{tile[0]}_col{tile[1]}"
