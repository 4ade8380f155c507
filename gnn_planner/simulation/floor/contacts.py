"""Counts every overlap of a robot with anything else. It prevents none."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.simulation.floor.obstacles import Fixtures, distance_to_box, distance_to_walls

WIDEST_GAP = 0.5  # metres; wider ones are not measured
_KINDS = ("wall", "robot", "person", "post", "box")
_WALL, _ROBOT, _PERSON, _POST, _BOX = range(5)


@dataclass
class Contact:
    """One unbroken overlap."""

    robot: int
    other: str  # "wall", or a kind and a number such as "robot 3"
    time: float  # at its start, as is the robot's place
    x: float
    y: float
    gap: float  # at its deepest, so below 0


class Contacts:
    def __init__(self) -> None:
        self.found: list[Contact] = []
        self.least_gap = WIDEST_GAP
        self._lasting: dict[tuple[int, int, int], Contact] = {}

    def check(
        self,
        fixtures: Fixtures,
        track: NDArray[np.float64],
        poses: NDArray[np.float64],
        radii: NDArray[np.float64],
        present: NDArray[np.bool_],
        since: float,
        until: float,
    ) -> None:
        """`track` is the robots' alone. The other arrays go on with the people."""
        least, overlaps = _find_overlaps(fixtures, track, poses, radii, present, max(self.least_gap, 0.0))
        self.least_gap = min(self.least_gap, least)
        earlier, self._lasting = self._lasting, {}
        for substep, robot, kind, number, gap in overlaps:
            key = robot, kind, number
            if not (contact := self._lasting.get(key) or earlier.get(key)):
                other = "wall" if kind == _WALL else f"{_KINDS[kind]} {number}"
                time, (x, y) = since + (until - since) * (substep + 1) / len(track), track[substep, robot]
                self.found.append(contact := Contact(robot, other, time, float(x), float(y), gap))
            contact.gap = min(contact.gap, gap)
            self._lasting[key] = contact


@cached_njit
def _find_overlaps(
    fixtures: Fixtures,
    track: NDArray[np.float64],
    poses: NDArray[np.float64],
    radii: NDArray[np.float64],
    present: NDArray[np.bool_],
    widest: float,
) -> tuple[float, list[tuple[int, int, int, int, float]]]:
    """The least gap if it is below `widest`, and each overlap's substep, robot, kind, number and gap."""
    robots, gaps = track.shape[1], [(0, 0, 0, 0, 0.0)][:0]  # typed, for numba
    runs = np.abs(track[-1] - track[0]).sum(axis=1)
    for robot in range(robots):
        if not present[robot]:
            continue
        radius = radii[robot]
        for substep in range(0 if runs[robot] else len(track) - 1, len(track)):
            x, y = track[substep, robot, 0], track[substep, robot, 1]
            distance = distance_to_walls(fixtures.walls, x, y, radius + widest)
            if distance < radius + widest:
                gaps.append((substep, robot, _WALL, 0, distance - radius))
            for number, post in enumerate(fixtures.posts):
                gap = math.hypot(x - post[0], y - post[1]) - post[2] - radius
                if gap < widest:
                    gaps.append((substep, robot, _POST, number, gap))
            for number, box in enumerate(fixtures.boxes):
                gap = distance_to_box(fixtures.walls, box, x, y) - radius
                if gap < widest:
                    gaps.append((substep, robot, _BOX, number, gap))
            for body in range(robots, len(poses)):
                gap = math.hypot(x - poses[body, 0], y - poses[body, 1]) - radii[body] - radius
                if gap < widest:
                    gaps.append((substep, robot, _PERSON, body - robots, gap))
        for other in range(robot + 1, robots):
            near = radius + radii[other] + widest + runs[robot] + runs[other]
            apart = max(abs(poses[robot, 0] - poses[other, 0]), abs(poses[robot, 1] - poses[other, 1]))
            for substep in range(len(track) if present[other] and apart < near else 0):
                at = track[substep]
                distance = math.hypot(at[robot, 0] - at[other, 0], at[robot, 1] - at[other, 1])
                gaps.append((substep, robot, _ROBOT, other, distance - radius - radii[other]))
    least, overlaps = widest, gaps[:0]
    for entry in gaps:
        least = min(least, entry[4])
        if entry[4] < 0:
            overlaps.append(entry)
    return least, overlaps
