"""Round bases that act late and within their limits, keep their last command, and count their own motion."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.driving.base import Base

SUBSTEPS = 5  # in a tick


class Motors(NamedTuple):
    """One row a robot. Velocities are x, y and yaw in its own frame."""

    limits: NDArray[np.float64]  # see `make_motors`
    slips: NDArray[np.float64]  # (robots, 2): odometry's error as a share of distance, and of turning
    queue: NDArray[np.float64]  # (ticks, robots, 3): commands on their way, newest first
    delay: int  # substeps
    velocities: NDArray[np.float64]
    odometry: NDArray[np.float64]
    travelled: NDArray[np.float64]  # metres
    track: NDArray[np.float64]  # (SUBSTEPS, robots, 2): where each was during the last tick


def make_motors(
    bases: Sequence[Base], odometry: NDArray[np.float64], slips: NDArray[np.float64], latency_ticks: float
) -> Motors:
    limits = [
        (
            *(base.max_speed, base.max_turn_rate, base.acceleration, base.turn_acceleration),
            *(base.drive == "holonomic", base.wheel_separation, base.wheel_limit),
        )
        for base in bases
    ]
    robots, delay = len(bases), round(latency_ticks * SUBSTEPS)
    queue, track = np.zeros((delay // SUBSTEPS + 2, robots, 3)), np.zeros((SUBSTEPS, robots, 2))
    return Motors(
        np.array(limits, float), slips, queue, delay, np.zeros((robots, 3)), odometry, np.zeros(robots), track
    )


@cached_njit
def drive(motors: Motors, commands: NDArray[np.float64], poses: NDArray[np.float64], tick: float) -> None:
    """Advances `poses` by a tick. Yaw is not wrapped, so that it can be interpolated."""
    queue, seconds = motors.queue, tick / SUBSTEPS
    for robot in range(len(commands)):
        for axis in range(3):
            for age in range(len(queue) - 1, 0, -1):
                queue[age, robot, axis] = queue[age - 1, robot, axis]
            queue[0, robot, axis] = commands[robot, axis]
        velocity, limits = motors.velocities[robot], motors.limits[robot]
        for substep in range(SUBSTEPS):
            old_x, old_y, old_yaw = velocity[0], velocity[1], velocity[2]
            age = (motors.delay - substep + SUBSTEPS - 1) // SUBSTEPS
            _accelerate(velocity, queue[age, robot], limits, seconds)
            x, y = (old_x + velocity[0]) * seconds / 2, (old_y + velocity[1]) * seconds / 2
            yaw = (old_yaw + velocity[2]) * seconds / 2
            if x or y or yaw:
                stretch, twist = 1 + motors.slips[robot, 0], 1 + motors.slips[robot, 1]
                _move(poses[robot], x, y, yaw)
                _move(motors.odometry[robot], x * stretch, y * stretch, yaw * twist)
                motors.travelled[robot] += math.hypot(x, y)
            motors.track[substep, robot] = poses[robot, 0], poses[robot, 1]


@cached_njit(inline="always")
def _accelerate(
    velocity: NDArray[np.float64], command: NDArray[np.float64], limits: NDArray[np.float64], seconds: float
) -> None:
    max_speed, max_turn_rate, acceleration, turn_acceleration, holonomic, separation, wheel_limit = limits
    x, y, yaw = command[0], command[1] * holonomic, min(max(command[2], -max_turn_rate), max_turn_rate)
    share = max_speed / max(math.hypot(x, y), max_speed)
    x, y = x * share, y * share
    if not holonomic:
        share = wheel_limit / max(abs(x) + abs(yaw) * separation / 2, wheel_limit)
        x, yaw = x * share, yaw * share
    change = math.hypot(x - velocity[0], y - velocity[1])
    if change > acceleration * seconds:
        share = acceleration * seconds / change
        x, y = velocity[0] + share * (x - velocity[0]), velocity[1] + share * (y - velocity[1])
    most = turn_acceleration * seconds
    velocity[0], velocity[1], velocity[2] = x, y, min(max(yaw, velocity[2] - most), velocity[2] + most)


@cached_njit(inline="always")
def _move(pose: NDArray[np.float64], x: float, y: float, yaw: float) -> None:
    cos, sin = math.cos(pose[2] + yaw / 2), math.sin(pose[2] + yaw / 2)
    pose[0] += x * cos - y * sin
    pose[1] += x * sin + y * cos
    pose[2] += yaw
