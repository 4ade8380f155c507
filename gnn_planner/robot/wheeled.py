"""A robot on wheels. It plans ahead of them, reserves floor by radio, and brakes by lidar."""

import math
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from gnn_planner.driving.base import Base
from gnn_planner.driving.cell_survey import CellSurvey
from gnn_planner.driving.commands import Velocity
from gnn_planner.driving.driver import Block, Driver, Orders
from gnn_planner.driving.goal_checker import GoalChecker
from gnn_planner.driving.joining import nearest_cell
from gnn_planner.driving.path_keeper import Point
from gnn_planner.driving.senses import Senses, Spread
from gnn_planner.driving.site import Site
from gnn_planner.driving.sweep import Sweep
from gnn_planner.driving.teammates import Teammates
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.pacing import Pacing
from gnn_planner.robot.robot import Output, Robot
from gnn_planner.robot.robot_status import format_place
from gnn_planner.robot.standstill import SAYS_AFTER, Standstill
from gnn_planner.traffic.link import Network
from gnn_planner.traffic.negotiation import Opening
from gnn_planner.traffic.packets import MAX_AHEAD, Packet
from gnn_planner.traffic.route import Turn
from gnn_planner.traffic.step_view import StepView
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.frame import Pose
from gnn_planner.world.goal import Goal
from gnn_planner.world.grid import Cell, moves_apart
from gnn_planner.world.sensing import WALL

# Seconds
_STALLED = 1.0  # between two calls of `steer`, after which the process must have been frozen
_GLITCH = 1.0  # for which a robot keeps its route while it cannot drive
_CLAIM_PERIOD = 0.15  # while it drives, or packets are being lost
_ASKS_AFTER = 0.7  # of standing, that a parked teammate make room
_MAKES_ROOM_FOR = 3.0
_HOLDS_UP_FOR = 3.0
# Of standing, before it plans anew
_OBSTACLE_PATIENCE, _TEAMMATE_PATIENCE, _ORDER_PATIENCE = 1.5, 3.0, 6.0

_COMPANY = 3  # moves, within which robots' plans bear on each other


class Mode(Enum):
    JOINING = auto()  # it has no route. Once at rest, it takes the cell that it is in
    DRIVING = auto()
    HALTED = auto()  # by a stop or a fault. It drives on if that ends by the deadline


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
        super().__init__(
            model, settings, robot_id, site.blocked, site.frame, network=network, timing=timing, boot=boot
        )
        self.fault = ""  # what the host says keeps the base from moving
        self.senses = Senses(site, base)
        self._site, self._survey = site, CellSurvey(site)
        self._teammates = Teammates(site, self.id, self.boot, self.link.timing.silence, -math.inf)
        self._driver = Driver(site, base, self._steps.route, self.senses, self._teammates)
        self._pacing, self._standstill = Pacing(base.max_speed / site.frame.cell_size), Standstill(robot_id)
        self._mode, self._turn = Mode.JOINING, Turn(1, 1, None)
        self._off_grid = False
        self._blocked_by: int | None = None
        self._steered_at = self._claimed_at = self._halt_until = (
            self._makes_room_until
        ) = -math.inf
        self._claim_at = math.inf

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
        unseen = ", ".join(map(str, self._teammates.never_seen))
        return (
            unseen
            and f"its lidar never shows robot {unseen}, though heard close by; only the radio keeps them apart"
        )

    def track(self, pose: Pose, time: float) -> None:
        """Odometry, or any pose that does not jump. Until a `fix`, it is taken to be in the map frame."""
        self.senses.poses.correct(pose, time)

    def fix(self, origin: Pose, spread: Spread | None) -> None:
        """Where the frame of `track` lies in the map, and how far the localiser trusts that."""
        self.senses.fix(origin, spread)

    def sense(self, sweep: Sweep, time: float, duration: float) -> None:
        self.senses.take(sweep, time, duration)

    def set_overhead(self, cells: NDArray[np.uint8]) -> None:
        self._survey.trusts_map = False  # or what it takes for granted would outrank what the UAV sees
        super().set_overhead(cells)

    def steer(self, now: float) -> Velocity:
        """The command to send."""
        senses, driver = self.senses, self._driver
        if now > self._steered_at + _STALLED:
            self._teammates.reservations.listen_again(now)
            self._mode = Mode.JOINING
        self._steered_at = now
        if self.held:
            senses.poses.forgive()
        if senses.poses.time == -math.inf:
            return driver.halt(now)
        self._look(now)
        pose = senses.pose_at(now)
        self._switch_mode(pose, now)
        if self._mode == Mode.DRIVING:
            velocity = driver.steer(pose, self._orders(now), now)
            self._recover(pose, now)
        else:
            velocity = driver.halt(now)
            self._standstill.update(pose, None, now, content=True)
        if self._teammates.reservations.held:
            self._claim_at = min(self._claim_at, self._next_claim_at(now))
        self._state = self._next_state(now)
        self.wake_at = min(self.wake_at, self._claim_at, self._next_step_at(now))
        return velocity

    def poll(self, now: float) -> Output:
        self.link.due_at = min(self.link.due_at, self._claim_at)
        output = super().poll(now)
        self.wake_at = min(self.wake_at, self._claim_at)
        return output

    # Driving

    def _look(self, now: float) -> None:
        senses, teammates = self.senses, self._teammates
        idle = self._is_content() and self._driver.is_at_rest(now)
        if senses.is_unread(idle=idle):
            teammates.update(now)
            senses.read(teammates.vouched_for(), hides_teammates=not teammates.are_all_placed(self.link.far_off, now))
            teammates.look_for(senses, now)
            self._survey.look(senses, now)

    def _switch_mode(self, pose: Pose, now: float) -> None:
        driver, unable = self._driver, self._must_hold(now) or bool(self._bad_input(now))
        if self._mode == Mode.DRIVING and unable:
            self._mode, self._halt_until = Mode.HALTED, now + _GLITCH
        elif self._mode == Mode.HALTED and not unable:
            self._mode = Mode.DRIVING
        if self._mode != Mode.JOINING and driver.is_astray(pose):
            self._mode = Mode.JOINING
        expired = self._mode == Mode.HALTED and now >= self._halt_until
        if (
            (self._mode == Mode.JOINING or expired)
            and driver.is_at_rest(now)
            and not self.senses.lacks_pose(now)
        ):
            self._join(pose, now)
            if not self._off_grid:
                self._mode, self._halt_until = Mode.HALTED if unable else Mode.DRIVING, math.inf

    def _join(self, pose: Pose, now: float) -> None:
        taken = self._survey.closed(now).union(packet.route[0].cell for packet in self._others())
        cell = nearest_cell(self._site, pose.x, pose.y, taken)
        self._driver.keeper.stand(pose)
        self._off_grid = cell is None
        if cell:
            self._steps.route.begin(cell, self.step)

    def _orders(self, now: float) -> Orders:
        route, others, goal = self._steps.route, self._others(), self._driver.goal
        self._turn = turn = route.turn(self.id, others)
        closed = self._survey.closed(now)
        sound = next((at for at in range(1, turn.sound) if route.visits[at].cell in closed), turn.sound)
        route.cut(sound)
        clear = min(turn.clear, sound)
        # With no map, it commits to no more than one cell that it has not seen.
        clear = next(
            (at for at in range(2, clear) if not self._survey.is_known_open(route.visits[at].cell)), clear
        )
        if any(packet.blocked_by == self.id for packet in others):
            self._makes_room_until = now + _MAKES_ROOM_FOR
        parking: Point | None = None
        if now < self._makes_room_until:
            parking = self._site.centre(route.visits[clear - 1].cell)
        elif goal and clear == len(route.visits) and route.end == self.goal_cell:
            parking = goal.point
        return Orders(clear, parking, others)

    def _recover(self, pose: Pose, now: float) -> None:
        """A robot that has stood for long gives up its route, and may shun the cell that it could not enter."""
        standstill, driver, route = self._standstill, self._driver, self._steps.route
        holdup, owner = driver.holdup, self._owner_of_holdup()
        cause: object = "an obstacle"
        if content := self._is_content():
            cause = None
        elif not holdup or owner is not None:
            cause = (owner, self._teammates.places(owner))
        standstill.update(pose, cause, now, content=content)
        has_way = len(route.visits) > 1 or not driver.stands
        self._blocked_by = owner if has_way and now > standstill.since + _ASKS_AFTER else None
        patience = _ORDER_PATIENCE if not holdup else _OBSTACLE_PATIENCE if owner is None else _TEAMMATE_PATIENCE
        off_centre = math.dist(self._site.centre(route.visits[0].cell), pose[:2]) / self.frame.cell_size
        if driver.stands and off_centre > 1.5:
            self._mode = Mode.JOINING
        elif (has_way or holdup) and standstill.has_waited(patience, now):
            standstill.try_again(now)
            self.counters["recoveries"] += 1
            if holdup and (cell := self._cell_ahead(pose)):
                self._survey.shun(cell, now, lasting=owner is None)
            if holdup:
                self._mode = Mode.JOINING
            route.cut(1)

    def _cell_ahead(self, pose: Pose) -> Cell | None:
        grid = self._site.grid
        own = grid.cell_at(pose.x, pose.y)
        way = [grid.cell_at(x, y) for x, y in self._driver.keeper.path.tolist()]
        way += [cell for _, cell in self._steps.route.visits]
        return next(
            (cell for cell in way if cell != own and grid.contains(cell) and not self._site.blocked[cell]),
            None,
        )

    def _owner_of_holdup(self) -> int | None:
        holdup, keeper = self._driver.holdup, self._driver.keeper
        if holdup is None or holdup.block != Block.OBSTACLE:
            return None
        # Either the robot's own centre would be there, or a return is.
        reach = keeper.strip_radius + 0.02 if holdup[1:] == keeper.stop else 0.0
        owner = self._teammates.owner_at(holdup.x, holdup.y, reach)
        return owner and owner[0]

    def _is_content(self) -> bool:
        goal = self._driver.goal
        return len(self._steps.route.visits) <= 1 and self._driver.stands and (goal is None or goal.is_turned)

    # Planning

    def _plan(self, now: float) -> float:
        steps = self._steps
        while steps.route.visits:
            if (due_at := self._next_step_at(now)) <= now:
                self._open(now)
            elif steps.current and steps.current.is_over:
                return due_at
            steps.proceed(now, may_move=not self._is_fixed() and len(steps.route.visits) <= MAX_AHEAD)
            if steps.current and not steps.current.is_over:
                return self._next_step_at(now)
            self._pacing.end_step(steps.waits, now)
            if steps.has_news and self.neighbours:  # who must hear the verdict before the next step hides it
                return now
        return math.inf

    def _next_step_at(self, now: float) -> float:
        steps, pacing = self._steps, self._pacing
        if not steps.route.visits:
            return math.inf
        if (current := steps.current) is None or current.next_cell != steps.route.end:
            return now
        if self._is_fixed():
            return math.inf
        if steps.latest_step(of_routes=False) > current.step + (not current.is_over):
            # A robot that can plan no further holds up the knot that it is in, or the others would mill about.
            is_full = self._cells_ahead() >= MAX_AHEAD and self._has_company()
            return max(pacing.ended_at + _HOLDS_UP_FOR * is_full, now)
        wants = current.is_over and self.goal_cell not in (None, steps.route.end)
        return max(pacing.due_at, now) if wants and self._cells_ahead() < pacing.wanted else math.inf

    def _open(self, now: float) -> None:
        steps, teammates, cell = self._steps, self._teammates, self._steps.route.end
        called = steps.latest_step(of_routes=False)
        step = called if called > steps.step else max(steps.step + 1, steps.latest_step(of_routes=True))
        view = StepView(self._survey.scan(cell, self.fov, now), cell, self.fov)
        view.paint(self._teammates_in_the_way(now), WALL)
        self.link.aside = {robot for robot, _ in teammates.reservations.deaf}
        # A slow robot that planned far ahead would keep faster ones waiting where it has yet to pass.
        rests = self._cells_ahead() >= (MAX_AHEAD if self._has_company() else self._pacing.wanted + 1)
        self._begin(Opening(step, cell, view, rests=rests), now)

    def _has_company(self) -> bool:
        return bool(self.link.peers_within(self._steps.route.end, _COMPANY))

    def _teammates_in_the_way(self, now: float) -> set[Cell]:
        """The cells of those that will not make way."""
        teammates, reservations = self._teammates, self._teammates.reservations
        fixed = [sender for sender in reservations.others if teammates.packets[sender[0]].fixed]
        return teammates.cells_of({*teammates.silent(now), *reservations.deaf, *fixed})

    def _cells_ahead(self) -> float:
        return len(self._steps.route.visits) - 1 + self._driver.keeper.length / self.frame.cell_size

    def _is_fixed(self) -> bool:
        return self._off_grid or (self._mode == Mode.HALTED and self._halt_until == math.inf)

    def _others(self) -> list[Packet]:
        return [peer.packet for peer in self.link.peers.values()]

    def _cell_for(self, goal: Goal) -> Cell:
        x, y, _ = self.frame.origin.locate(Pose(goal.x, goal.y))
        return nearest_cell(self._site, x, y, room=self._site.radius) or self._site.grid.cell_at(x, y)

    def _start_trip(self) -> None:
        self._driver.goal = self.goal and GoalChecker(self._site, self.goal)
        self._steps.route.cut(1)
        self._pacing.start_trip()
        self._survey.start_trip()
        if self._site.mapped:
            self._steps.forget_obstacles()

    # The radio

    def _note(self, packet: Packet, now: float) -> None:
        if self._teammates.hear(packet, now) and self._steps.current:
            self._claim_at = min(self._claim_at, max(self._claimed_at + self.link.timing.repeat, now))
            self.wake_at = min(self.wake_at, self._claim_at)

    def _next_claim_at(self, now: float) -> float:
        timing = self.link.timing
        if self._steps.current is None:
            return math.inf
        if self._driver.keeper.is_asking:
            return max(self._claimed_at + timing.repeat, now)
        hurried = not self._driver.stands or now < self.link.missing_until
        return max(
            self._claimed_at + (min(_CLAIM_PERIOD, timing.heartbeat) if hurried else timing.heartbeat), now
        )

    def _packet(self, now: float) -> Packet:
        packet = super()._packet(now)
        packet.fixed, packet.vague = self._is_fixed(), self._driver.keeper.is_vague
        if now >= min(self._claim_at, self._claimed_at + self.link.timing.heartbeat):
            packet.claim, packet.blocked_by = self._teammates.reservations.claim(now), self._blocked_by
            self._claimed_at, self._claim_at = now, math.inf
        return packet

    # The status

    def _bad_input(self, now: float) -> str:
        senses = self.senses
        if senses.poses.frozen:
            return "its pose does not follow its commands; check the base and the pose, then stop and resume"
        return self.fault or (
            "no fresh pose" if senses.lacks_pose(now) else "no fresh scan" if senses.lacks_sweep(now) else ""
        )

    def _fault(self, now: float) -> str:
        if self._off_grid and not self.fault and (pose := self.pose):
            return f"its pose, {format_place(*pose[:2])}, is off the map's free cells; move it to one, or correct the pose"
        return self._bad_input(now)

    def _has_arrived(self) -> bool:
        return self._is_content() and self._driver.is_at_rest(self._steered_at)

    def _hindrance(self, now: float) -> str:
        if now < self._standstill.since + SAYS_AFTER and not self._progress.circling:
            return ""
        driver, visits, turn = self._driver, self._steps.route.visits, self._turn
        if holdup := driver.holdup:
            place = format_place(*self.frame.origin.compose(Pose(holdup.x, holdup.y))[:2])
            if holdup.block == Block.BLIND:
                return f"its lidar shows nothing ahead of {place}; check lidar_no_return, lidar_blind and lidar_yaw"
            owner = self._owner_of_holdup()
            return f"{'an obstacle' if owner is None else f'robot {owner}'} is in its way at {place}"
        if now > driver.keeper.asked_at + _GLITCH and (awaited := self._teammates.reservations.awaited(now)):
            return f"robot {awaited[0][0]} does not answer its request for the floor beyond {self._place(visits[0].cell)}"
        if turn.after is not None and turn.clear < len(visits):
            return f"waiting for robot {turn.after} to pass {self._place(visits[turn.clear].cell)}"
        blockers = dict.fromkeys(self._survey.closed(now), "an obstacle")
        blockers |= dict.fromkeys(self._teammates_in_the_way(now), "a robot that is silent or stopped")
        nearest = min(blockers, key=lambda cell: moves_apart(cell, visits[-1].cell), default=None)
        return self._why_no_way(f"{blockers[nearest]} at {self._place(nearest)}" if nearest else "")
