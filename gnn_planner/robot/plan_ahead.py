"""When a robot on wheels takes its next step, and what it knows as that begins. Times are seconds."""

import math

from gnn_planner.robot.pilot import Pilot
from gnn_planner.traffic.link import Link
from gnn_planner.traffic.negotiation import Opening
from gnn_planner.traffic.packets import MAX_AHEAD
from gnn_planner.traffic.step_view import StepView
from gnn_planner.traffic.stepper import Stepper
from gnn_planner.world.grid import Cell
from gnn_planner.world.sensing import WALL

_LEAD = 2.5  # of driving that it keeps planned, beyond the cells that a corner needs
_CORNER_CELLS = 4
_PAUSES = (0.05, 1.0)  # after the first step without a move, and at most
_HASTE = 2.5  # steps for each cell that it could drive, in the long run
_LEAST_RATE = 1.5  # steps a second
_COMPANY = 3  # moves, within which robots' plans bear on each other
_HOLDS_UP_FOR = 3.0


class PlanAhead:
    """A robot begins a step when its route runs short, and joins any that a neighbour has begun."""

    def __init__(self, steps: Stepper, link: Link, pilot: Pilot, cells_a_second: float) -> None:
        self._steps, self._link, self._pilot = steps, link, pilot
        self._wanted = min(_CORNER_CELLS + math.ceil(_LEAD * cells_a_second), MAX_AHEAD - 2)  # cells ahead
        self._period = 1 / max(_HASTE * cells_a_second, _LEAST_RATE)
        self._due_at = self._earned_at = self._ended_at = -math.inf

    def start_trip(self) -> None:
        self._steps.route.cut(1)
        self._due_at = self._earned_at = -math.inf

    def next_step_at(self, goal: Cell | None, now: float) -> float:
        steps, pilot = self._steps, self._pilot
        if not steps.route.visits:
            return math.inf
        if (current := steps.current) is None or current.next_cell != steps.route.end:
            return now
        if pilot.is_fixed:
            return math.inf
        if steps.latest_step(of_routes=False) > current.step + (not current.is_over):
            # A robot that can plan no further holds up its company, who would otherwise mill about.
            is_full = pilot.cells_ahead >= MAX_AHEAD and self._has_company()
            return max(self._ended_at + _HOLDS_UP_FOR * is_full, now)
        wants = current.is_over and goal not in (None, steps.route.end) and pilot.cells_ahead < self._wanted
        return max(self._due_at, pilot.sits_out_until, now) if wants else math.inf

    def opening(self, fov: int, now: float) -> Opening:
        steps, pilot, cell = self._steps, self._pilot, self._steps.route.end
        called = steps.latest_step(of_routes=False)
        step = called if called > steps.step else max(steps.step + 1, steps.latest_step(of_routes=True))
        view = StepView(pilot.survey.scan(cell, fov, now), cell, fov)
        view.paint(pilot.teammates.immovable_cells(now), WALL)
        self._link.aside = {robot for robot, _ in pilot.teammates.reservations.deaf}
        # A slow robot that planned far ahead would keep faster ones waiting where it has yet to pass.
        rests = pilot.cells_ahead >= (MAX_AHEAD if self._has_company() else self._wanted + 1)
        return Opening(step, cell, view, rests=rests or now < pilot.sits_out_until)

    def end_step(self, now: float) -> None:
        """A wait takes next to no time, but a robot that gets nowhere must not flood the air."""
        waits = self._steps.waits
        self._earned_at = min(max(self._earned_at, now - self._wanted * self._period), now) + self._period
        pause = min(_PAUSES[0] * 2.0 ** min(waits - 1, 10), _PAUSES[1]) if waits else 0.0
        self._due_at, self._ended_at = max(now + pause, self._earned_at), now

    def _has_company(self) -> bool:
        return bool(self._link.peers_within(self._steps.route.end, _COMPANY))
