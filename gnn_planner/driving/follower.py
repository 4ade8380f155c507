"""The move follower: which cells the body holds, and where it drives inside them. No I/O.

A robot that has claimed a cell turns towards it and drives up to a stop line inside its own. From there it
sees round the corners, and is near enough to show in the new cell in time once the move is commanded.
Poses are in the grid's own frame.
"""

import math
from collections.abc import Iterable, Mapping

from gnn_planner.driving.base import Base
from gnn_planner.driving.lanes import Lanes
from gnn_planner.driving.pose_filter import Velocity
from gnn_planner.driving.steering import follow_lane, limit_wheels, settle
from gnn_planner.errors import InputError
from gnn_planner.traffic.claims import move_between
from gnn_planner.traffic.signals import Move
from gnn_planner.traffic.timing import CLOCK_MARGIN, Timing
from gnn_planner.world.frame import Pose
from gnn_planner.world.grid import Cell

_RUN_UP = 0.06  # metres before the stop line from which a move may start, so that the robot need not stop
_ALIGNED = 0.25  # radians
_STEERING = 0.4  # radians a second that keep a robot on its lane, at some cost in speed
_REACTION = 0.1  # seconds from a command until the base acts on it
_SCAN_AGE = 0.35  # seconds: a sweep at 5 Hz, and its delivery


def fleet_timing(bases: Iterable[Base], lanes: Lanes, overrides: Mapping[str, float]) -> Timing:
    """The quickest timing that the slowest of these bases can keep."""
    gap = _RUN_UP + 2 * lanes.tolerance
    least = max(
        (gap + abs(base.lidar_x)) / limit_wheels(base, Velocity(base.max_speed, 0.0, _STEERING)).x
        + base.max_speed / (2 * base.acceleration)
        + _REACTION
        for base in bases
    )
    times = {"show_time": least / CLOCK_MARGIN, "scan_age": _SCAN_AGE, **overrides}
    if times["show_time"] < least / CLOCK_MARGIN:
        raise InputError("show_time", f"the slowest robot needs {least / CLOCK_MARGIN:.3g} s or more")
    move = times.setdefault("fastest_move", 2.001 * (times["scan_age"] + times["show_time"]) / CLOCK_MARGIN)
    return Timing(**{"repeat": 0.1, "feature_wait": move / 5, "silence": 3.0, "patience": 5 * move, **times})


class Follower:
    def __init__(self, base: Base, lanes: Lanes, timing: Timing, pose: Pose, now: float) -> None:
        self.cell = lanes.frame.cell_at(pose.x, pose.y)
        self.entering: Cell | None = None
        self.halted = False  # between two cells, until the move is commanded again
        self.claimed: Cell | None = None  # the cell after the ones that it holds
        self._base, self._lanes, self._move_time = base, lanes, timing.fastest_move
        # Others see the turret, which is where the lidar is. The lines are distances from a cell's centre.
        lidar = base.lidar_x if base.drive == "differential" else math.hypot(base.lidar_x, base.lidar_y)
        self._stop_line = lanes.slack - lanes.tolerance - max(lidar, 0.0)
        self._show_line = self._stop_line + 2 * lanes.tolerance + abs(lidar)
        self._last_line = lanes.frame.cell_size - self._show_line  # at which it surely shows in its old cell
        self._show_by = math.inf  # while the move may still be dropped
        self._ready_at = now + self._move_time  # a process that ran before may just have started a move
        self._leeway = self._off_lane(pose) + lanes.tolerance  # for a robot that starts off centre
        self._on_lane_to: Cell | None = None

    @property
    def committed(self) -> bool:
        """Whether it shows in the cell that it is entering."""
        return self.entering is not None and self._show_by == math.inf

    def holds(self, pose: Pose) -> bool:
        """Whether a robot at `pose` is inside its cells, as nearly as poses are known."""
        off = self._off_lane(pose)
        self._leeway = min(self._leeway, off + 2 * self._lanes.tolerance)
        return off <= max(self._lanes.slack + self._lanes.tolerance, self._leeway)

    def ready_for(self, pose: Pose, now: float) -> tuple[Cell, ...]:
        """The claimed cell, if a robot at `pose` could show in it in time."""
        if self.entering or now < self._ready_at or not (target := self._next()):
            return ()
        along, aside, yaw = self._on_lane(pose, self.cell, target)
        aligned = abs(yaw) < _ALIGNED or self._base.drive == "holonomic"
        poised = along >= self._stop_line - _RUN_UP and abs(aside) <= 1.5 * self._lanes.tolerance
        return (target,) if aligned and poised else ()

    def command(self, move: Move, now: float) -> None:
        if move.target == self.entering:
            self.halted = False
        elif self.entering is None and now < move.expires and move_between(self.cell, move.target):
            self.entering, self._show_by, self._ready_at = move.target, move.expires, now + self._move_time

    def halt(self) -> None:
        """The base has been stopped."""
        if self.entering and not self.committed:
            self.turn_back()
        self.halted = self.entering is not None

    def turn_back(self) -> None:
        """Give the move up. Only while others still see the robot in the cell that it came from."""
        self.entering, self.halted, self._show_by = None, False, math.inf
        self._leeway = self._last_line + self._lanes.tolerance

    def can_turn_back(self, pose: Pose) -> bool:
        return (
            self.entering is not None and self._on_lane(pose, self.cell, self.entering).x <= self._last_line
        )

    def track(self, pose: Pose, now: float) -> None:
        """Note the lines that have been crossed, and drop a move that cannot show in time."""
        if self.entering is None:
            return
        along, lanes = self._on_lane(pose, self.cell, self.entering).x, self._lanes
        if along >= self._show_line and now <= self._show_by:
            self._show_by = math.inf
        elif now + max(self._show_line - along, 0.0) / self._base.max_speed > self._show_by:
            return self.turn_back()
        if along >= lanes.frame.cell_size - lanes.slack + lanes.tolerance / 2:
            self.cell, self.entering, self.halted = self.entering, None, False

    def steer(self, pose: Pose, now: float) -> Velocity:
        base, size, tolerance = self._base, self._lanes.frame.cell_size, self._lanes.tolerance
        ahead = self._next()
        if self.halted:
            return Velocity()
        if self.entering:
            self._on_lane_to, lane = ahead, self._lane(self.cell, self.entering)
            if not ahead or move_between(self.entering, ahead) != move_between(self.cell, self.entering):
                self._on_lane_to = None
                return follow_lane(base, pose, lane.compose(Pose(size)), base.max_speed)
            return self._roll_up(pose, lane.compose(Pose(size + self._stop_line)), now)
        if ahead:
            aside = abs(self._on_lane(pose, self.cell, ahead).y)
            if aside <= tolerance * (1.5 if ahead == self._on_lane_to else 1.0):
                self._on_lane_to = ahead
                return self._roll_up(pose, self._lane(self.cell, ahead).compose(Pose(self._stop_line)), now)
        self._on_lane_to = None
        # A parked robot ignores small errors, or pose noise would keep it shuffling.
        centre = self._lanes.frame.centre(self.cell)
        if not ahead and math.dist(pose[:2], centre[:2]) < 0.7 * tolerance:
            return Velocity()
        return settle(base, pose, centre, tolerance * (0.6 if ahead else 1.0))

    def _roll_up(self, pose: Pose, stop: Pose, now: float) -> Velocity:
        """To the stop line, no sooner than the next move may start, so as not to stand there."""
        speed = self._base.max_speed
        if now < self._ready_at and self._show_by == math.inf:
            to_go = math.dist(pose[:2], stop[:2]) - _RUN_UP
            speed = min(max(to_go / (self._ready_at - now), speed / 4), speed)
        return follow_lane(self._base, pose, stop, speed)

    def _next(self) -> Cell | None:
        return (
            self.claimed if self.claimed and move_between(self.entering or self.cell, self.claimed) else None
        )

    def _lane(self, origin: Cell, target: Cell) -> Pose:
        """At the centre of `origin`, facing `target`."""
        yaw = math.atan2(origin[0] - target[0], target[1] - origin[1])
        return self._lanes.frame.centre(origin)._replace(yaw=yaw)

    def _on_lane(self, pose: Pose, origin: Cell, target: Cell) -> Pose:
        return self._lane(origin, target).inverse().compose(pose)

    def _off_lane(self, pose: Pose) -> float:
        """Along an axis, from the line between the centres of the cells held."""
        along, aside, _ = self._on_lane(pose, self.cell, self.entering or self.cell)
        return max(abs(aside), -along, along - (self._lanes.frame.cell_size if self.entering else 0.0))
