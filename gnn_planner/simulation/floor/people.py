"""People who walk about, and who stop and turn away rather than step into a robot or its way."""

import math

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.simulation.floor.obstacles import Fixtures, distance_to_fixtures

PERSON_RADIUS = 0.2
WALKING_SPEEDS = (0.4, 1.2)  # metres a second
_BERTH = 0.3  # metres that they leave a robot
_FORESIGHT = 1.5  # seconds of a robot's motion that they keep out of
_WHIM = 0.2  # turns a second, with nothing in the way


@cached_njit
def walk(
    fixtures: Fixtures,
    poses: NDArray[np.float64],
    radii: NDArray[np.float64],
    present: NDArray[np.bool_],
    velocities: NDArray[np.float64],
    speeds: NDArray[np.float64],
    draws: NDArray[np.float64],
    tick: float,
) -> None:
    """People follow the robots in the first three arrays. `draws` (people, 2) is uniform in 0 to 1."""
    robots = len(velocities)
    for person, speed in enumerate(speeds):
        pose, radius = poses[robots + person], radii[robots + person]
        x, y = pose[0] + speed * tick * math.cos(pose[2]), pose[1] + speed * tick * math.sin(pose[2])
        room = distance_to_fixtures(fixtures, x, y, radius)
        free = room >= radius or room > distance_to_fixtures(fixtures, pose[0], pose[1], radius)
        for robot in range(robots):
            gap = _distance_to_way(poses[robot], velocities[robot], x, y)
            if present[robot] and gap < radii[robot] + radius + _BERTH:
                free &= gap > _distance_to_way(poses[robot], velocities[robot], pose[0], pose[1])
        if free:
            pose[0], pose[1] = x, y
        if not free or draws[person, 0] < _WHIM * tick:
            pose[2] = math.tau * draws[person, 1]


@cached_njit
def _distance_to_way(pose: NDArray[np.float64], velocity: NDArray[np.float64], x: float, y: float) -> float:
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    ahead, left = (x - pose[0]) * cos + (y - pose[1]) * sin, (y - pose[1]) * cos - (x - pose[0]) * sin
    soonest = (ahead * velocity[0] + left * velocity[1]) / max(velocity[0] ** 2 + velocity[1] ** 2, 1e-12)
    seconds = min(max(soonest, 0.0), _FORESIGHT)
    return math.hypot(ahead - seconds * velocity[0], left - seconds * velocity[1])
