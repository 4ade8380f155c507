"""How a round robot fits a square cell, in metres."""

DEFAULT_CELL_SIZE = 0.6
DEFAULT_RADIUS = 0.11  # a TurtleBot3 Burger
POSE_ERROR = 0.05  # kept clear of walls beyond the radius, where a grid is laid over a fine map
MIN_SLACK = 0.1  # between a centred robot and its cell's edge: room for pose and tracking error
GOAL_TOLERANCE = 0.05
YAW_TOLERANCE = 0.1  # radians
