"""Turns the UAV's next place into setpoints for an autopilot, in metres in the map frame."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gnn_planner.uav.config import Uav
from gnn_planner.uav.flight import Flight, fly_towards
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.grid import Cell, distances_to

_LEASH = 1.5  # seconds of flight by which the setpoint may lead the vehicle
_LONGEST_TICK = 0.5  # seconds; a longer pause does not become a jump
_CLIMBED = 0.8  # of the way from the walls' tops to the altitude


class Pilot:
    """The setpoint starts at the vehicle, climbs, and then glides. It never leaves the geofence."""

    def __init__(self, frame: GridFrame, uav: Uav) -> None:
        self._frame, self._altitude, self._speed = frame, uav.altitude, uav.speed
        self._fence = np.array(uav.geofence, float).reshape(2, 2)
        self._cruise_from = uav.wall_height + _CLIMBED * (uav.altitude - uav.wall_height)
        corners = np.array([self._place(x, y) for x in self._fence[:, 0] for y in self._fence[:, 1]])
        self._flight = Flight((frame.height, frame.width), np.array([corners.min(0), corners.max(0)]))
        self._station: np.ndarray | None = None  # the flight's next place, in cells
        self._setpoint: np.ndarray | None = None
        self._time = 0.0
        distances_to(np.zeros((1, 1), np.bool_), (0, 0))  # loads its kernel now, and not in the air

    def plan(
        self,
        position: np.ndarray,
        footprint: int,
        known: NDArray[np.uint8],
        in_view: NDArray[np.bool_],
        robots: Sequence[tuple[Cell, Cell]],
    ) -> None:
        """After each picture. `robots` holds the cell and the goal of each robot that has both."""
        if position[2] < self._cruise_from:
            return
        self._flight.note(in_view)
        if (
            self._station is not None
            and math.dist(position[:2], self._point(self._station)) < self._frame.cell_size / 2
        ):
            # What cannot be seen from here must not keep it here.
            self._flight.note(self._flight.view_from(self._station, footprint))
        cells, goals = np.array(robots, np.int32).reshape(-1, 2, 2).transpose(1, 0, 2)
        self._station = self._flight.aim(self._place(*position[:2]), footprint, known, cells, goals)

    def steer(self, position: np.ndarray, now: float, *, hold: bool = False) -> NDArray[np.float64] | None:
        """The setpoint. There is none until the vehicle has been inside the geofence."""
        if self._setpoint is None:
            if (np.clip(position[:2], *self._fence) != position[:2]).any():
                return None
            self._setpoint, self._time = position, now
        station = self._station if position[2] >= self._cruise_from else None
        goal = np.append(self._setpoint[:2] if station is None else self._point(station), self._altitude)
        reach = 0.0 if hold else self._speed * min(now - self._time, _LONGEST_TICK)
        leashed = fly_towards(position, fly_towards(self._setpoint, goal, reach), _LEASH * self._speed)
        self._setpoint = np.append(np.clip(leashed[:2], *self._fence), leashed[2])
        self._time = now
        return self._setpoint

    def _point(self, place: np.ndarray) -> NDArray[np.float64]:
        """The nearest x and y inside the geofence."""
        return np.clip(self._frame.centre(tuple(place - 0.5))[:2], *self._fence)

    def _place(self, x: float, y: float) -> NDArray[np.float64]:
        local, size = self._frame.origin.inverse().compose(Pose(x, y)), self._frame.cell_size
        return np.array([self._frame.height - local.y / size, local.x / size])
