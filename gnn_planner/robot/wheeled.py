"""A robot on wheels. It plans ahead of them, reserves floor by radio, and brakes by lidar."""

import math

import numpy as np
from numpy.typing import NDArray

from gnn_planner.driving.base import Base
from gnn_planner.driving.commands import Velocity
from gnn_planner.driving.driver import Block
from gnn_planner.driving.goal_checker import GoalChecker
from gnn_planner.driving.localiser import Spread
from gnn_planner.driving.restrictions import Restrictions
from gnn_planner.driving.site import Site
from gnn_planner.driving.sweep import Sweep
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.goal_manager import IN_A_WALL, NO_ROUTE
from gnn_planner.robot.pilot import Mode, Pilot
from gnn_planner.robot.plan_ahead import PlanAhead
from gnn_planner.robot.robot import Output, Robot
from gnn_planner.robot.robot_status import format_place
from gnn_planner.traffic.link import Network
from gnn_planner.traffic.packets import MAX_AHEAD, Packet
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.frame import Point, Pose
from gnn_planner.world.goal import Goal
from gnn_planner.world.grid import UNREACHABLE, Cell, Distances, distances_to, moves_apart

TILE = 32  # cells. Plans lead bodies, so a robot listens further afield than on the grid

# Seconds
_CLAIM_PERIOD = 0.15  # while it drives, or packets are being lost
_SAYS_AFTER = (8.0, 11.0)  # of standing, and of turning on the spot
_UNANSWERED = 1.0
_QUEUES_FOR = 2.0

_CLAIMS_A_SILENCE = 8  # at least, whatever the heartbeat


class WheeledRobot(Robot):
    """Give it poses and sweeps as they come, and call `steer` every CONTROL_PERIOD."""

    ahead = MAX_AHEAD

    def __init__(
        self,
        model: Model,
        settings: Settings,
        robot_id: int,
        site: Site,
        base: Base,
        *,
        network: Network | None = None,
        timing: Timing | None = None,
        boot: int | None = None,
    ) -> None:
        network = network or Network(tile=TILE)
        super().__init__(model, settings, robot_id, site.layout, network=network, timing=timing, boot=boot)
        self.fault = ""  # what the host says keeps the base from moving
        self._site, self._pilot = site, Pilot(site, base, self.id, self.boot, self.link, self._steps.route)
        self.senses, self._joiner = self._pilot.senses, self._pilot.driver.keeper.joiner
        self._planning = PlanAhead(self._steps, self.link, self._pilot, base.max_speed / site.frame.cell_size)
        self._to_goal: Distances | None = None  # by the moves that zones leave open, if they close any
        self._held_cells: set[Cell] = set()  # near its goal, by robots that are parked for good
        self._claimed_at, self._claim_at = -math.inf, math.inf  # the last packet with a claim, and the next

    @property
    def pose(self) -> Pose | None:
        """In the map frame."""
        time = self.senses.poses.time
        return self.frame.origin.compose(self.senses.pose_at(time)) if time > -math.inf else None

    @property
    def cell(self) -> Cell | None:
        return self.frame.cell_at(*pose[:2]) if self._steps.current and (pose := self.pose) else None

    @property
    def warning(self) -> str:
        if self._pilot.driver.is_late:
            return (
                f"its base acts {self.senses.commands.latency:.2f} s after each command, so it drives slowly"
            )
        unseen = ", ".join(map(str, self._pilot.teammates.never_seen))
        cause = (
            f"its lidar never shows robot {unseen}, though heard close by; only the radio keeps them apart"
        )
        return unseen and cause

    def track(self, pose: Pose, time: float) -> None:
        """Odometry, or any pose that does not jump. Until a `fix`, it is taken to be in the map frame."""
        self.senses.poses.correct(pose, time)

    def fix(self, origin: Pose, spread: Spread | None) -> None:
        """Where the frame of `track` lies in the map, and how far the localiser trusts that."""
        self.senses.fix(origin, spread)

    def sense(self, sweep: Sweep, time: float, duration: float) -> None:
        self.senses.take(sweep, time, duration)

    def set_overhead(self, cells: NDArray[np.uint8]) -> None:
        self._pilot.survey.trusts_map = False  # or what it takes for granted would outrank what the UAV sees
        super().set_overhead(cells)

    def restrict(self, rules: Restrictions) -> None:
        """From now on, in place of the last."""
        self._steps.set_closed(rules.layout.closed)
        self._pilot.restrict(rules)
        self._place_goal()
        self._progress.start_trip()
        self.wake_at = -math.inf

    def steer(self, now: float) -> Velocity:
        """The command to send."""
        if self.held:
            self.senses.poses.forgive()
        velocity = self._pilot.steer(
            self._open_goal_cell, now, unable=self._must_hold(now) or bool(self._bad_input(now))
        )
        self._share_the_goal_cell(now)
        if self._steps.current:
            self._claim_by(self._claimed_at + self._claim_period(now), now)
        self._state = self._next_state(now)
        self.wake_at = min(self.wake_at, self._planning.next_step_at(self._aim(), now))
        return velocity

    def poll(self, now: float) -> Output:
        self.link.due_at = min(self.link.due_at, self._claim_at)
        output = super().poll(now)
        self.wake_at = min(self.wake_at, self._claim_at)
        return output

    # Planning

    def _plan(self, now: float) -> float:
        steps, planning = self._steps, self._planning
        while steps.route.visits:
            if (due_at := planning.next_step_at(self._aim(), now)) <= now:
                self._begin(planning.opening(self.fov, now), now)
            elif steps.current and steps.current.is_over:
                return due_at
            steps.proceed(now, may_move=not self._pilot.is_fixed)
            if steps.current and not steps.current.is_over:
                return due_at if due_at > now else math.inf
            planning.end_step(now)
            if steps.has_news and self.neighbours:  # who must hear the verdict before the next step hides it
                return now
        return math.inf

    def _aim(self) -> Cell | None:
        return self._pilot.aim(self._open_goal_cell)

    @property
    def _open_goal_cell(self) -> Cell | None:
        """None while a keep-out zone covers the goal."""
        return self.goal_cell if self._pilot.driver.goal else None

    def _parking_for(self, goal: Goal) -> Point | None:
        return self._joiner.parking_for(self.frame.origin.locate(Pose(goal.x, goal.y))[:2])

    def _cell_for(self, goal: Goal) -> Cell | str:
        if not self.frame.contains(cell := self.frame.cell_at(goal.x, goal.y)) and not self._parking_for(
            goal
        ):
            return cell
        if (point := self._parking_for(goal)) is None:
            return IN_A_WALL
        if self._joiner.is_forbidden(point):
            return "is in a keep-out zone, or too near one"
        return self._joiner.cell_before(point, self._held_cells) or NO_ROUTE

    def _place_goal(self) -> None:
        """Tell the driver where to park, unless the zones forbid it."""
        driver, goal, rules = self._pilot.driver, self.goal, self._joiner.rules
        self._to_goal = None
        if goal is None or isinstance(cell := self._cell_for(goal), str):
            driver.goal = None
            return
        point, yaw = self._parking_for(goal), None if goal.yaw is None else goal.yaw - self.frame.origin.yaw
        assert point is not None
        self._goals.cell = cell
        if rules.closes_moves:
            self._to_goal = distances_to(rules.layout.blocked, cell, rules.layout.closed)
        if not (driver.goal and (driver.goal.point, driver.goal.yaw) == (point, yaw)):
            driver.goal = GoalChecker(self._site, point, yaw)

    def _share_the_goal_cell(self, now: float) -> None:
        """Docks may be closer together than cells. One whose cell is taken is reached from the next."""
        pilot, goal = self._pilot, self._pilot.driver.goal
        if not (goal and self.goal_cell and self._steps.queues_behind) or self.goal_cell in self._held_cells:
            return
        if not self._steps.aims_at(self.goal_cell):  # then it queues for the cell that it has just given up
            return
        if now > pilot.standstill.since + _QUEUES_FOR and pilot.teammates.leave_room(
            goal.point, pilot.driver.keeper.from_claims
        ):
            self._held_cells.add(self.goal_cell)
            self._place_goal()

    def _start_trip(self) -> None:
        self._held_cells.clear()
        self._place_goal()
        if len(self._joiner.rules.one_way.lanes) and self._pilot.driver.stands:
            self._pilot.rejoin()  # its cell may lie behind it
        self._pilot.survey.start_trip()
        self._planning.start_trip()
        if self._site.mapped:
            self._steps.forget_obstacles()

    # The radio

    def _note(self, packet: Packet, now: float) -> None:
        if self._pilot.teammates.hear(packet, now) and self._steps.current:
            self._claim_by(self._claimed_at + self.link.timing.repeat, now)

    def _claim_by(self, time: float, now: float) -> None:
        if time < self._claim_at:
            self._claim_at = max(time, now)
            self.wake_at = min(self.wake_at, self._claim_at)

    def _claim_period(self, now: float) -> float:
        driver, timing = self._pilot.driver, self.link.timing
        if driver.keeper.is_asking:
            return timing.repeat
        hurried = not driver.stands or now < self.link.missing_until
        return min(
            _CLAIM_PERIOD if hurried else math.inf, timing.heartbeat, timing.silence / _CLAIMS_A_SILENCE
        )

    def _packet(self, now: float) -> Packet:
        packet, pilot = super()._packet(now), self._pilot
        packet.fixed, packet.vague, packet.blocked_by = (
            pilot.is_fixed,
            pilot.driver.keeper.is_vague,
            pilot.blocked_by,
        )
        if now >= min(self._claim_at, self._claimed_at + self.link.timing.heartbeat):
            packet.claim = pilot.teammates.reservations.claim(now)
            self._claimed_at, self._claim_at = now, math.inf
        return packet

    # The status

    def _bad_input(self, now: float) -> str:
        senses = self.senses
        if self.fault:
            return self.fault
        if senses.poses.frozen:
            return "its pose does not follow its commands; check the base and the pose, then stop and resume"
        return (
            "no fresh pose" if senses.lacks_pose(now) else "no fresh scan" if senses.lacks_sweep(now) else ""
        )

    def _fault(self, now: float) -> str:
        if self._pilot.mode == Mode.OFF_GRID and not self.fault and (pose := self.pose):
            place = format_place(pose.x, pose.y)
            cause = "has no way to a lane" + " outside the zones" * self._joiner.rules.closes_moves
            cause = cause if self.frame.contains(self.frame.cell_at(pose.x, pose.y)) else "is off the map"
            return f"its pose at {place} {cause}; move it, or correct the pose"
        if cause := self._bad_input(now):
            return cause
        if self._pilot.is_leaving and now > self._pilot.standstill.since + _SAYS_AFTER[0]:
            cause = "no open lane leads out" if self._aim() is None else self._hindrance(now)
            return f"it cannot leave a keep-out zone{cause and ': '}{cause}"
        if (goal := self.goal) and not self._pilot.driver.goal:
            return f"a keep-out zone or a one-way lane bars its goal at {format_place(goal.x, goal.y)}"
        return ""

    def _has_arrived(self) -> bool:
        return self._pilot.is_parked

    def _hindrance(self, now: float) -> str:
        pilot, visits = self._pilot, self._steps.route.visits
        is_turning = self.senses.commands.last.yaw != 0
        if now < pilot.standstill.since + _SAYS_AFTER[is_turning] and not self._progress.circling:
            return ""
        if holdup := pilot.holdup(now):
            place, owner = (
                format_place(*self.frame.origin.compose(Pose(holdup.x, holdup.y))[:2]),
                pilot.in_the_way(holdup),
            )
            if holdup.block == Block.BLIND:
                keys = "lidar_no_return, lidar_blind and lidar_yaw"
                return f"its lidar shows nothing ahead of {place}; check {keys}"
            return f"{'an obstacle' if owner is None else f'robot {owner}'} is in its way at {place}"
        here, (clear, _, after) = self._place(visits[0].cell), pilot.turn
        if now > pilot.driver.keeper.asked_at + _UNANSWERED and (
            awaited := pilot.teammates.reservations.awaited(now)
        ):
            return f"robot {awaited[0][0]} does not answer its request for the floor beyond {here}"
        if after is not None and clear < len(visits):
            return f"waiting for robot {after} to pass {self._place(visits[clear].cell)}"
        if (current := self._steps.current) and not current.is_over and now > current.began_at + _UNANSWERED:
            return f"waiting to hear the plans of the robots near {here}"
        if self._to_goal is not None and self._to_goal[visits[0].cell] == UNREACHABLE:
            return f"keep-out zones or one-way lanes leave no route to its goal from {here}"
        if is_turning and not self._progress.circling:
            return f"it is still turning on the spot at {here}"
        blockers = dict.fromkeys(pilot.survey.closed(now), "an obstacle")
        blockers |= dict.fromkeys(pilot.teammates.immovable_cells(now), "a robot that is silent or stopped")
        nearest = min(blockers, key=lambda cell: moves_apart(cell, visits[-1].cell), default=None)
        return self._why_no_way(f"{blockers[nearest]} at {self._place(nearest)}" if nearest else "")
