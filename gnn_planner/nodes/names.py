"""Topic and robot names. This module imports no ROS, so that the process list can use it."""

from gnn_planner.robot.signals import Tile

# In the fleet's namespace
MAP = "map"
DIAGNOSTICS = "diagnostics"
# In a robot's namespace
SCAN = "cell_scan"
MOVE = "move"


def robot_name(robot: int) -> str:
    return f"robot_{robot}"


def radio_topic(tile: Tile) -> str:
    """In the fleet's namespace."""
    return f"radio/row{tile[0]}_col{tile[1]}"
