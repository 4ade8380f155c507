"""The UAV over the grid world. Lengths are cells."""

import math

FOOTPRINT = 12  # a side of what it sees
SPEED = 3.0  # a step, in a straight line
WALL_HEIGHT = 0.5
ALTITUDE = 11.0
FIELD_OF_VIEW = 2 * math.atan(FOOTPRINT / 2 / (ALTITUDE - WALL_HEIGHT / 2))  # radians
IMAGE_SIDE = 120  # pixels, so that a picture fits one datagram
