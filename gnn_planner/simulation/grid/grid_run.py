"""When the grid world's steps begin and end, and who is sent a scan. Its host carries the messages."""

import math
from typing import Protocol

from gnn_planner.fleet.names import list_some, robot_name
from gnn_planner.robot.on_grid import Observation
from gnn_planner.simulation.grid.goal_delivery import REPEAT, GoalDelivery
from gnn_planner.simulation.grid.grid_world import GridWorld
from gnn_planner.simulation.progress import Pace, say
from gnn_planner.world.grid import Cell

PROGRESS_PERIOD = 2.0  # seconds
_RESCAN_PERIOD = 1.0  # for a robot that has not answered: it may have restarted
_HOPELESS_STEPS = 64  # in which nobody moved, after which a world that stays up waits for another goal


class Host(Protocol):
    def send_scan(self, robot: int, seen: Observation) -> None: ...
    def send_goal(self, robot: int, goal: Cell) -> None: ...
    def send_poses(self) -> None: ...
    def is_stopped(self) -> bool: ...


class GridRun:
    """A step lasts at least `step_time`, and waits up to `move_timeout` more for moves."""

    def __init__(
        self,
        world: GridWorld,
        host: Host,
        delivery: GoalDelivery | None,
        *,
        step_time: float,
        move_timeout: float,
        stay: bool,
    ) -> None:
        self.in_step = False
        self.step_wanted = True  # so that a robot with a new goal, or one that has restarted, gets a scan
        self.disturbed = False  # by a stop, or by a user's goal
        self.ended_at = math.inf
        self.pace = Pace(PROGRESS_PERIOD)
        self._world, self._host, self._delivery = world, host, delivery
        self._step_time, self._move_timeout, self._stay = step_time, move_timeout, stay
        self._steps_a_goal = world.scenario.default_max_steps
        self._rescan: set[int] = set()
        self._resting_because = ""
        self._step_began_at = self._scanned_at = math.inf

    @property
    def timeouts(self) -> int:
        return self._world.missed_moves + (self._delivery.timeouts if self._delivery else 0)

    def poll(self, now: float) -> float:
        """Returns when to call again, if nothing comes in."""
        return self._run_step(now) if self.in_step else self._between_steps(now)

    def execute(self, robot: int, step: int, move: int) -> bool:
        """Returns whether a poll is due."""
        self._rescan.update(self._world.execute(robot, step, move))
        return bool(self._rescan) or not self._world.waiting

    def hear_goal(self, robot: int, goal: Cell) -> None:
        changes = len(self._world.goal_changes)
        (self._delivery.hear if self._delivery else self._world.set_goal)(robot, goal)
        self.disturbed |= len(self._world.goal_changes) > changes

    def result(self, took: str) -> tuple[str, bool]:
        world = self._world
        if not self._delivery:
            return world.result(took, with_cost=not world.goal_changes)
        tally = self._delivery.dispatcher.tally(world.steps)
        pace = f"throughput {tally.throughput:.3f} goals a step, longest gap {tally.longest_gap} steps"
        line = f"{tally.goals} goals reached in {world.steps} steps ({took}): {pace}"
        return f"{line}, {world.collisions} collisions", world.out_of_steps and not world.collisions

    def _between_steps(self, now: float) -> float:
        world = self._world
        if self._delivery:
            for robot, goal in self._delivery.goals_to_send(now).items():
                self._host.send_goal(robot, goal)
            if self._delivery.awaited:
                return now + REPEAT
        if world.out_of_steps or (world.all_home and not self._stay and not self._delivery):
            self.ended_at = now
            if world.all_home:
                self._open_step(now)  # so that the last robots home see it, and say so
            return now
        cause = self._idle_because()
        if cause and not self.step_wanted and (world.paused or self._is_hopeless()):
            if cause != self._resting_because:
                self._resting_because = cause
                say(f"step {world.steps}: {world.progress}; {cause}")
            return now + REPEAT
        if not cause and self._resting_because:
            self._resting_because = ""
            self.pace.restart(now)
        self._open_step(now)
        return now

    def _idle_because(self) -> str:
        """Why no robot is expected to move, if that is so."""
        if self._host.is_stopped():
            self.disturbed = True
            return "stopped"
        return "waiting for goals" if self._stay and (self._world.all_home or self._is_hopeless()) else ""

    def _is_hopeless(self) -> bool:
        """Whether a world that stays up has given the current goals as long as a plain run would."""
        world = self._world
        since = world.steps - (world.goal_changes[-1][0] if world.goal_changes else 0)
        return self._stay and (world.still_steps >= _HOPELESS_STEPS or since >= self._steps_a_goal)

    def _open_step(self, now: float) -> None:
        self.in_step, self.step_wanted = True, False
        self._rescan = set(self._world.unanswered)
        self._step_began_at = self._scanned_at = now
        self._send_scans()  # before any move of this step can be executed
        self._host.send_poses()

    def _run_step(self, now: float) -> float:
        world = self._world
        if not self._resting_because and self.pace.is_due(now):
            stalled = world.waiting and now > self._step_began_at + 2 * PROGRESS_PERIOD
            note = f"; waiting for {list_some(list(map(robot_name, sorted(world.unanswered))))}" * stalled
            tally = self._delivery and self._delivery.dispatcher.tally(world.steps)
            say(f"step {world.steps}: {f'{tally.goals} goals' if tally else world.progress}{note}")
        deadline = self._step_began_at + self._step_time + self._move_timeout * world.waiting
        if now >= deadline:
            world.end_step(idle=bool(self._idle_because()))
            self.in_step = False
            return self._between_steps(now)
        if now >= self._scanned_at + _RESCAN_PERIOD:
            self._rescan, self._scanned_at = set(world.unanswered), now
        self._send_scans()
        return min(deadline, self._scanned_at + _RESCAN_PERIOD)

    def _send_scans(self) -> None:
        if robots := sorted(self._rescan):
            self._rescan.clear()
            for robot, seen in zip(robots, self._world.observe(robots), strict=True):
                self._host.send_scan(robot, seen)
