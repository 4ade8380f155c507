"""The grid backend's process. It hosts `GridWorld`, shows progress and reports the outcome."""

import math
import time
from functools import partial
from pathlib import Path

from geometry_msgs.msg import PoseArray, Vector3Stamped
from nav_msgs.msg import OccupancyGrid

from gnn_planner.fleet import names
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.text import write_text
from gnn_planner.nodes import messages
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.qos import LATCHED, RELIABLE
from gnn_planner.nodes.reports import HEARTBEAT, Report, Roster
from gnn_planner.nodes.simulation.goal_dispatch import GoalDispatch
from gnn_planner.nodes.simulation.progress import Pace, say
from gnn_planner.nodes.simulation.scenario_input import read_scenario
from gnn_planner.nodes.stop_switch import StopSwitch
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.grid.grid_world import GridWorld
from gnn_planner.simulation.lifelong import DEFAULT_STEPS
from gnn_planner.streams import ignore_closed_pipes
from gnn_planner.world.metrics import score_paths

# Seconds
_START_TIMEOUT = 300.0
_START_CHECK = 0.05
_UAV_WAIT = 20.0  # once the robots are up; the UAV takes longer to start than a small run lasts
_RESCAN_PERIOD = 1.0  # for a robot that has not answered: it may have restarted
_PROGRESS_PERIOD = 2.0
_LAST_REPORTS = 0.1  # after the last move, for statuses that are still on their way

_HOPELESS_STEPS = 64  # in which nobody moved, after which a world that stays up waits for another goal


class WorldNode(PolledNode):
    def __init__(self) -> None:
        super().__init__("world")
        ignore_closed_pipes()
        read, fleet = self.read_parameter, self.get_namespace()
        self._settings = settings = self.read_options(Settings)
        scenario = read_scenario(self)
        lifelong, self._stay = read("lifelong", False), read("stay", False)
        usual_limit = DEFAULT_STEPS if lifelong else math.inf if self._stay else None
        max_steps = read("max_steps", None) or usual_limit
        self._world = GridWorld(scenario, scan_reach=read("scan_reach"), max_steps=max_steps)
        self._step_time, self._move_timeout = read("step_time", 0.0), read("move_timeout", 60.0)
        self._paths_file, self._digest, self._uav = (
            read("paths", None),
            read("digest", ""),
            read("uav", False),
        )
        self._dispatch = (
            GoalDispatch(self, self._world, settings.seed, self._move_timeout) if lifelong else None
        )

        self._frame, self._steps_a_goal = scenario.frame, scenario.default_max_steps
        self._names = [names.robot_name(robot) for robot in range(scenario.robots)]
        self._rescan: set[int] = set()
        self._in_step = False
        self._step_wanted = True  # so that a robot with a new goal, or one that has restarted, gets a scan
        self._disturbed = False  # by a stop, or by a user's goal
        self._resting_because = ""
        self._created_at = time.monotonic()
        self._pace = Pace(_PROGRESS_PERIOD, self._created_at)
        self._started_at = self._ended_at = self._step_began_at = self._scanned_at = math.inf

        self._scans = [
            self.create_publisher(OccupancyGrid, f"{name}/{names.SCAN}", RELIABLE) for name in self._names
        ]
        for robot, name in enumerate(self._names):
            self.listen(Vector3Stamped, f"{name}/{names.MOVE}", partial(self._on_move, robot), LATCHED)
        self._poses = self.create_publisher(PoseArray, names.POSES, LATCHED)
        self._publish_poses()
        self._goals, self._goals_told = self.create_publisher(PoseArray, names.GOALS, LATCHED), -1
        self._publish_goals()
        self._uav_wait, self._all_up_at = _UAV_WAIT * self._uav, math.inf
        if self._uav:
            self.listen(OccupancyGrid, names.OVERHEAD_MAP, self._on_overhead, LATCHED, raw=True)
        self._roster = Roster(self, fleet, self._on_report)
        self._switch = StopSwitch(self, fleet, lambda: setattr(self, "wake_at", 0.0))
        self._switch.announce()
        prior_map = messages.map_message(scenario.blocked, self._frame, known=settings.prior_map)
        self.create_publisher(OccupancyGrid, names.MAP, LATCHED).publish(prior_map)
        say(f"Starting {scenario.robots} robots in {fleet} on {scenario.name}")

    def poll(self, now: float) -> float:
        self._publish_goals()
        if self._started_at == math.inf:
            return self._await_robots(now)
        if self._ended_at == math.inf:
            return self._run_step(now) if self._in_step else self._between_steps(now)
        self.running = self.running and now < self._ended_at + _LAST_REPORTS
        return self._ended_at + _LAST_REPORTS if self.running else now

    def finish(self) -> int:
        world, reports = self._world, self._roster.latest.values()
        if self._started_at == math.inf:
            return 1
        timeouts = world.missed_moves + sum(report.counters.get("timeouts", 0) for report in reports)
        timeouts += self._dispatch.timeouts if self._dispatch else 0
        try:
            return self._give_result(timeouts)
        finally:  # if either the result or the record cannot be written, the other still is
            if self._paths_file:
                self._write_record(lockstep=not (timeouts or self._uav or self._disturbed))

    def _give_result(self, timeouts: int) -> int:
        world = self._world
        for report in self._roster.latest.values():
            if report.state in ("stuck", "duplicate"):
                say(f"{report.name} is {report.summary}")
        took = f"{world.steps} steps ({min(self._ended_at, time.monotonic()) - self._started_at:.2f} s)"
        faults = f"{world.collisions} collisions, {timeouts} timeouts"
        if self._dispatch:
            tally = self._dispatch.dispatcher.tally(world.steps)
            pace = f"throughput {tally.throughput:.3f} goals a step, longest gap {tally.longest_gap} steps"
            say(f"{tally.goals} goals reached in {took}: {pace}, {faults}")
            return 0 if world.out_of_steps and not world.collisions else 1
        cost = "" if world.goal_changes else f"cost {score_paths(world.paths, world.goals).cost}, "
        say(f"{world.home} of {len(self._names)} robots home after {took}: {cost}{faults}")
        return 0 if world.all_home and not world.collisions else 1

    def _write_record(self, *, lockstep: bool) -> None:
        record = format_run_record(
            self._world.scenario,
            self._world.paths,
            source="swarm with a UAV" if self._uav else "swarm",
            settings=self._settings,
            digest=self._digest,
            lockstep=lockstep,
            goal_changes=self._world.goal_changes,
        )
        write_text(Path(self._paths_file), record)

    def _await_robots(self, now: float) -> float:
        """The first step waits for every process, or the quick ones would take the slow ones for dead."""
        missing = [name for robot, name in enumerate(self._names) if not self._is_up(robot)]
        if not missing:
            self._all_up_at = min(self._all_up_at, now)
            if now < self._all_up_at + self._uav_wait:
                return now + _START_CHECK
            say(f"All {len(self._names)} robots are up" + ("; the UAV is not" if self._uav_wait else ""))
            self._started_at = now
            self._pace.restart(now)
            return now
        if now > self._created_at + _START_TIMEOUT:
            say(f"error: nothing heard from {names.list_some(missing)} in {_START_TIMEOUT:.0f} s")
            self.running = False
        elif self._pace.is_due(now):
            say(f"{len(self._names) - len(missing)} of {len(self._names)} robots are up")
        return now + _START_CHECK

    def _is_up(self, robot: int) -> bool:
        heard = self._names[robot] in self._roster.latest and self._scans[robot].get_subscription_count() > 0
        return heard and (self._dispatch is None or self._dispatch.reaches(robot))

    def _between_steps(self, now: float) -> float:
        world = self._world
        if self._dispatch and not self._dispatch.dispatch(now):
            return now + HEARTBEAT
        if world.out_of_steps or (world.all_home and not self._stay and not self._dispatch):
            self._ended_at = now
            if world.all_home:
                self._open_step(now)  # so that the last robots home see it, and say so
            return now
        cause = self._idle_because()
        if cause and not self._step_wanted and (world.paused or self._is_hopeless()):
            if cause != self._resting_because:
                self._resting_because = cause
                say(f"step {world.steps}: {world.home} of {len(self._names)} home; {cause}")
            return now + HEARTBEAT
        if not cause and self._resting_because:
            self._resting_because = ""
            self._pace.restart(now)
        self._open_step(now)
        return now

    def _idle_because(self) -> str:
        """Why no robot is expected to move, if that is so."""
        if self._switch.stopped or any(report.stopped for report in self._roster.present().values()):
            self._disturbed = True
            return "stopped"
        if self._stay and (self._world.all_home or self._is_hopeless()):
            return "waiting for goals"
        return ""

    def _is_hopeless(self) -> bool:
        """Whether a world that stays up has given the current goals as long as a plain run would."""
        world = self._world
        since = world.steps - (world.goal_changes[-1][0] if world.goal_changes else 0)
        return self._stay and (world.still_steps >= _HOPELESS_STEPS or since >= self._steps_a_goal)

    def _open_step(self, now: float) -> None:
        self._in_step, self._step_wanted = True, False
        self._rescan = set(self._world.unanswered)
        self._step_began_at = self._scanned_at = now
        self._send_scans(now)  # before any move of this step can be executed
        self._publish_poses()

    def _publish_poses(self) -> None:
        self._poses.publish(messages.poses_message(self._world.cells, self._frame, self._world.step))

    def _publish_goals(self) -> None:
        """For a robot that restarts. There are none to tell while all are as the robots were launched."""
        world = self._world
        if (changes := len(world.goal_changes)) != self._goals_told:
            self._goals_told, goals = changes, world.goals if changes else world.goals[:0]
            self._goals.publish(messages.poses_message(goals, self._frame, world.step))

    def _run_step(self, now: float) -> float:
        world = self._world
        if not self._resting_because and self._pace.is_due(now):
            late = [self._names[robot] for robot in sorted(world.unanswered)]
            stalled = world.waiting and now > self._step_began_at + 2 * _PROGRESS_PERIOD
            note = f"; waiting for {names.list_some(late)}" if stalled else ""
            if self._dispatch:
                say(f"step {world.steps}: {self._dispatch.dispatcher.tally(world.steps).goals} goals{note}")
            else:
                say(f"step {world.steps}: {world.home} of {len(self._names)} home{note}")
        deadline = self._step_began_at + self._step_time + self._move_timeout * world.waiting
        if now >= deadline:
            world.end_step(idle=bool(self._idle_because()))
            self._in_step = False
            return self._between_steps(now)
        if now >= self._scanned_at + _RESCAN_PERIOD:
            self._rescan, self._scanned_at = set(world.unanswered), now
        self._send_scans(now)
        return min(deadline, self._scanned_at + _RESCAN_PERIOD)

    def _send_scans(self, now: float) -> None:
        if robots := sorted(self._rescan):
            self._rescan.clear()
            for robot, observation in zip(robots, self._world.observe(robots, now), strict=True):
                self._scans[robot].publish(messages.scan_message(observation, self._frame))

    def _on_move(self, robot: int, message: Vector3Stamped) -> None:
        if (command := messages.read_move(message, self._frame)) and self._ended_at == math.inf:
            self._rescan.update(self._world.execute(robot, *command))
            if self._rescan or not self._world.waiting:
                self.wake_at = 0.0

    def _on_overhead(self, _: bytes) -> None:
        self._uav_wait = 0.0

    def _on_report(self, report: Report, last: Report | None) -> None:
        if not (0 <= report.id < len(self._names) and self._ended_at == math.inf):
            return
        if report.goal and self._frame.contains(report.goal):
            changes = len(self._world.goal_changes)
            (self._dispatch.hear if self._dispatch else self._world.set_goal)(report.id, report.goal)
            self._disturbed |= len(self._world.goal_changes) > changes
        if report.state == "starting" or (last and last.request != report.request):
            self._step_wanted = True
        if not self._in_step:
            self.wake_at = 0.0
