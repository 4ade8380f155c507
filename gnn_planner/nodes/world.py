"""The grid backend's process. It hosts `GridWorld`, shows progress and reports the outcome."""

import math
import time
from functools import partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid

from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.nodes import messages, names
from gnn_planner.nodes.messages import LATCHED, LATCHED_BY_MANY, RELIABLE
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.simulation.grid_world import GridWorld
from gnn_planner.world.metrics import score_paths

# Seconds
_START_TIMEOUT = 300.0
_START_CHECK = 0.05
_RESCAN_PERIOD = 1.0  # for a robot that has not answered: it may have restarted
_PROGRESS_PERIOD = 2.0
_LAST_REPORTS = 0.1  # after the last move, for statuses that are still on their way


class WorldNode(PolledNode):
    def __init__(self) -> None:
        super().__init__("world")
        read = self.read_parameter
        scenario = load_scenario(read("scenario"), read("robots", None), read("seed", 0))
        self._world = GridWorld(scenario, scan_reach=read("scan_reach"), max_steps=read("max_steps", None))
        self._step_time, self._move_timeout = read("step_time", 0.0), read("move_timeout", 60.0)
        self._paths_file = read("paths", None)

        self._names = [names.robot_name(robot) for robot in range(scenario.robots)]
        self._statuses: dict[str, DiagnosticStatus] = {}
        self._rescan: set[int] = set()
        self._created_at = self._progress_at = time.monotonic()
        self._started_at = self._ended_at = self._step_began_at = self._scanned_at = math.inf

        self._scans = [
            self.create_publisher(OccupancyGrid, f"{name}/{names.SCAN}", RELIABLE) for name in self._names
        ]
        for robot, name in enumerate(self._names):
            self.listen(Vector3Stamped, f"{name}/{names.MOVE}", partial(self._on_move, robot), LATCHED)
        self.listen(DiagnosticArray, names.DIAGNOSTICS, self._on_statuses, LATCHED_BY_MANY)
        prior_map = messages.map_message(scenario.blocked, known=read("prior_map", True))
        self.create_publisher(OccupancyGrid, names.MAP, LATCHED).publish(prior_map)
        _say(f"Starting {scenario.robots} robots in {self.get_namespace()} on {scenario.name}")

    def poll(self, now: float) -> float:
        if self._started_at == math.inf:
            return self._await_robots(now)
        if self._ended_at == math.inf:
            return self._run_step(now)
        self.running = self.running and now < self._ended_at + _LAST_REPORTS
        return self._ended_at + _LAST_REPORTS if self.running else now

    def finish(self) -> int:
        world, scenario = self._world, self._world.scenario
        if self._started_at == math.inf:
            return 1
        if self._paths_file:
            Path(self._paths_file).write_text(format_run_record(scenario.name, world.paths), encoding="utf-8")
        for status in self._statuses.values():
            if status.level != DiagnosticStatus.OK:
                _say(f"{status.name} is {status.message}")
        score = score_paths(world.paths, scenario.goals)
        timeouts = world.missed_moves + sum(
            messages.read_counter(s, "timeouts") for s in self._statuses.values()
        )
        seconds = min(self._ended_at, time.monotonic()) - self._started_at
        _say(
            f"{score.home} of {scenario.robots} robots home after {world.step} steps ({seconds:.2f} s): "
            f"cost {score.cost}, {world.collisions} collisions, {timeouts} timeouts"
        )
        return 0 if score.solved and not world.collisions else 1

    def _await_robots(self, now: float) -> float:
        """The first step waits for every process, or the quick ones would take the slow ones for dead."""
        missing = [
            name
            for name, scans in zip(self._names, self._scans, strict=True)
            if name not in self._statuses or not scans.get_subscription_count()
        ]
        if not missing:
            _say(f"All {len(self._names)} robots are up")
            self._started_at = self._progress_at = now
            self._begin_step(now)
            return now
        if now > self._created_at + _START_TIMEOUT:
            _say(f"error: nothing heard from {_list_some(missing)} in {_START_TIMEOUT:.0f} s")
            self.running = False
        elif self._progress_is_due(now):
            _say(f"{len(self._names) - len(missing)} of {len(self._names)} robots are up")
        return now + _START_CHECK

    def _run_step(self, now: float) -> float:
        world = self._world
        if self._progress_is_due(now):
            late = [self._names[robot] for robot in sorted(world.unanswered)]
            stalled = world.waiting and now > self._step_began_at + 2 * _PROGRESS_PERIOD
            note = f"; waiting for {_list_some(late)}" if stalled else ""
            _say(f"step {world.step}: {world.home} of {len(self._names)} home{note}")
        deadline = self._step_began_at + self._step_time + self._move_timeout * world.waiting
        if now >= deadline:
            world.end_step()
            self._begin_step(now)
            return now
        if now >= self._scanned_at + _RESCAN_PERIOD:
            self._rescan, self._scanned_at = set(world.unanswered), now
        self._send_scans(now)
        return min(deadline, self._scanned_at + _RESCAN_PERIOD)

    def _begin_step(self, now: float) -> None:
        if self._world.finished:
            self._ended_at = now
            return
        self._rescan = set(self._world.unanswered)
        self._step_began_at = self._scanned_at = now
        self._send_scans(now)  # before any move of this step can be executed

    def _send_scans(self, now: float) -> None:
        if robots := sorted(self._rescan):
            self._rescan.clear()
            height = len(self._world.scenario.blocked)
            for robot, observation in zip(robots, self._world.observe(robots, now), strict=True):
                self._scans[robot].publish(messages.scan_message(observation, height))

    def _progress_is_due(self, now: float) -> bool:
        if due := now >= self._progress_at + _PROGRESS_PERIOD:
            self._progress_at = now
        return due

    def _on_move(self, robot: int, message: Vector3Stamped) -> None:
        if (command := messages.read_move(message)) and self._started_at < self._ended_at == math.inf:
            self._rescan.update(self._world.execute(robot, *command))
            if self._rescan or not self._world.waiting:
                self.wake_at = 0.0

    def _on_statuses(self, message: DiagnosticArray) -> None:
        self._statuses.update(
            (status.name, status) for status in message.status if status.name in self._names
        )


def _say(line: str) -> None:
    print(line, flush=True)


def _list_some(robots: list[str]) -> str:
    return ", ".join(robots[:5]) + (f" and {len(robots) - 5} more" if len(robots) > 5 else "")
