"""The onboard state machine. Observations, packets and the time go in; packets and moves come out. No I/O.

Each step is a `Negotiation`, agreed with the neighbours. A move that wins becomes a claim, and is driven once
`Claims` allows it; meanwhile the next negotiation begins from the claimed cell. When observations carry step
numbers, the world sets the pace instead, and the paths are the batch evaluator's unless a wait times out.
"""

import math
import secrets
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.goal_manager import GoalManager
from gnn_planner.robot.progress_checker import ProgressChecker
from gnn_planner.robot.robot_status import Status
from gnn_planner.traffic import packets
from gnn_planner.traffic.claim_manager import ClaimManager
from gnn_planner.traffic.claims import move_between
from gnn_planner.traffic.detour import Detour
from gnn_planner.traffic.link import Link, Network
from gnn_planner.traffic.negotiation import Negotiation
from gnn_planner.traffic.packets import CONTESTING, DECIDING, GOING, MAX_STEP, STAYING, Packet, PacketError
from gnn_planner.traffic.signals import Move, Observation, Tile, scan_reach
from gnn_planner.traffic.step_view import StepView, sensed_robots
from gnn_planner.traffic.timing import Alarm, Timing
from gnn_planner.world.grid import WAIT, Blocked, Cell, format_cell
from gnn_planner.world.sensing import FREE, ROBOT, WALL


class Output(NamedTuple):
    packet: bytes | None
    tile: Tile  # where to publish the packet
    move: Move | None


class Robot:
    """Feed it with `observe` and `receive`, and call `poll` whenever the clock reaches `wake_at`."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        robot_id: int,
        goal: Cell | None,
        blocked: Blocked,
        *,
        network: Network | None = None,
        timing: Timing | None = None,
        boot: int | None = None,
    ) -> None:
        if not 0 <= robot_id <= packets.MAX_ID:
            raise InputError("robot id", f"{robot_id} is outside 0 to {packets.MAX_ID}")
        self.id, self.boot = robot_id, secrets.randbits(32) if boot is None else boot
        self._goals = GoalManager(goal, blocked if settings.prior_map else np.zeros_like(blocked))
        self._waypoint = (self.goal or (0, 0), False)  # the planner's goal, and whether it is only passing
        self.held = False  # while set, the robot starts no move but still answers its neighbours
        self.fault = ""  # what the host says keeps the body from moving
        self.wake_at = math.inf
        self.counters: Counter[str] = Counter()
        self._timing = timing = timing or Timing()
        self._shape, self._alarm = blocked.shape, Alarm()
        ids, goals = np.array([robot_id]), np.array([self._waypoint[0]], np.int32)
        self._planner = planner = Planner(model, settings, ids=ids, goals=goals, maps=blocked[None])
        self.scan_reach = scan_reach(planner.fov, planner.r_comm)
        self.link = Link(network or Network(), timing, planner, model.manifest.digest, self.counters)
        self._detour = Detour(blocked, prior_map=settings.prior_map, silence=timing.silence)
        self._claiming = ClaimManager(robot_id, self.boot, timing, self._alarm)
        self._current: Negotiation | None = None
        self._announced = (DECIDING, 1)  # the phase and links in the last packet
        self._asked: tuple[int, ...] = ()  # and the sides whose grants it requested
        self._commanded_step = -1  # in lockstep
        self._progress = ProgressChecker()
        self._rest_until = self._twin_until = self._surveyed_at = -math.inf

    @property
    def goal(self) -> Cell | None:
        return self._goals.goal

    @property
    def cell(self) -> Cell | None:
        """Where the latest observation has it."""
        seen = self._claiming.claims.seen
        return seen.cell if seen else None

    @property
    def neighbours(self) -> list[int]:
        """The ids of the robots in radio range."""
        current = self._current
        peers = self.link.in_range(current.step, current.cell).values() if current else ()
        return sorted(peer.packet.sender for peer in peers)

    @property
    def tiles(self) -> frozenset[Tile]:
        return self.link.tiles

    @property
    def step(self) -> int:
        return self._current.step if self._current else 0

    @property
    def next_cell(self) -> Cell | None:
        """The cell claimed for the next move, so that a follower can turn towards it in good time."""
        return self._claiming.claims.target

    @property
    def status(self) -> Status:
        claims, now = self._claiming.claims, self._alarm.now
        if now < self._twin_until:
            return Status("duplicate", f"another robot is using id {self.id}")
        if answer := self._goals.answer(now):
            return answer
        if self._current is None or claims.seen is None:
            return Status("starting", self.fault or "waiting for a pose and a scan")
        if self.held:
            return Status("stopped")
        if self.fault:
            return Status("stuck", self.fault)
        if self.goal is None:
            return Status("idle")
        if claims.seen.cell == self.goal and not claims.entering:
            return Status("arrived")
        if not self._claiming.opening and now - claims.seen.time > self._timing.silence:
            return Status("stuck", "the pose or the scan is out of date")
        if ahead := self._planner.queues_behind(0):
            place = "is on it" if ahead[1] else "is ahead in the queue"
            return Status("stuck", f"robot {ahead[0]} has the same goal, and {place}")
        if self._detour.cut_off_for:
            cells = ", ".join(map(format_cell, sorted(self._detour.silent)))
            return Status("stuck", f"no route past the silent robot at {cells}")
        if not (self._progress.standing or self._progress.circling):
            return Status("moving")
        near = ", ".join(f"robot {peer}" for peer in sorted(self.link.peers_within(self._current.cell, 2)))
        cause = f"no way past {near}" if near else "no route to the goal"
        return Status("stuck", self._progress.obstacle or cause)

    def set_goal(self, goal: Cell | None) -> str:
        """Takes effect from the next step. Returns why the goal is refused, if it is; the old one stays."""
        if not (refusal := self._goals.take(goal, self.cell)):
            self._progress.start_trip()
        return refusal

    def reject_goal(self, reason: str) -> None:
        """Report a goal that the host could not make a cell of."""
        self._goals.reject(reason)

    def set_overhead(self, cells: NDArray[np.uint8]) -> None:
        """A map from above, (height, width) of FREE, WALL and UNSEEN."""
        self._planner.beliefs.set_overhead(cells)

    def observe(self, seen: Observation, now: float) -> None:
        if len(seen.scan) <= 2 * self.scan_reach:
            raise InputError("scan", f"it must reach {self.scan_reach} cells each way")
        if not self.link.tiles:
            self._claiming.boot(seen, now)
            self.link.move_to(seen.cell, self._shape)
        self._claiming.observe(seen)
        self.wake_at = now

    def receive(self, data: bytes, now: float) -> None:
        origin = self.link.codec.peek(data)
        if origin and origin[0] != self.id and self.link.is_far(*origin):
            self.counters["frames_received"] += 1
            return
        try:
            self.hear(self.link.codec.decode(data), now)
        except PacketError as error:
            self.counters[error.args[0]] += 1

    def hear(self, packet: Packet, now: float) -> None:
        """`receive`, for a packet that has been decoded."""
        if packet.sender == self.id:
            if packet.boot != self.boot:
                self.counters["duplicate_id"] += 1
                self._twin_until = now + self._timing.silence
            return
        self.counters["frames_received"] += 1
        link, claiming = self.link, self._claiming
        if not link.hear(packet, now) or self._current is None:
            return
        urgent = self._current.concerns(packet) or packet.cell == claiming.claims.target
        if packet.request:
            urgent |= claiming.hear(packet.request, packet.step)
        for grant in packet.grants:
            if grant.robot == self.id:
                claiming.claims.accept(grant)
                urgent = True
        if urgent:
            self.wake_at = now
        elif link.due_at < self.wake_at:
            self.wake_at = max(now, link.due_at)

    def poll(self, now: float) -> Output:
        alarm, seen, link = self._alarm, self._claiming.claims.seen, self.link
        alarm.now, alarm.wake_at = now, math.inf
        if seen is None:
            self.wake_at = now + self._timing.repeat
            return Output(None, link.tile, None)
        self._follow_world(seen)
        move = None
        while True:
            move = move or self._drive(seen)
            current = self._begin_if_due(seen)
            if current.phase == DECIDING:
                current.decide(self._detour.silent, self._timing, alarm)
            if current.phase != CONTESTING or not self._contest(current):
                break
        if self._claiming.opening and current.phase == STAYING and self._commanded_step < current.step:
            move, self._commanded_step = Move(current.step, WAIT, current.cell), current.step
        packet = self._speak(current, seen)
        self.wake_at = min(alarm.wake_at, link.due_at)
        return Output(packet, link.tile, move)

    @property
    def stopped(self) -> bool:
        """Whether it must hold still."""
        return self.held or self._alarm.now < self._twin_until

    def _follow_world(self, seen: Observation) -> None:
        """Begin anew if the world has gone on to another step, or the body is not where the plan has it."""
        current, claims, opening = self._current, self._claiming.claims, self._claiming.opening
        if opening and (current is None or current.step != opening.step):
            self.counters["timeouts"] += bool(current and (current.phase <= CONTESTING or claims.target))
            claims.withdraw()
            self._begin(int(opening.time), opening.cell, opening)
        elif not opening and (
            current is None or (claims.entering or seen.cell) != (claims.origin or current.next_cell)
        ):
            claims.withdraw()
            self._progress.obstacle = "the base is not carrying out its moves" if current else ""
            self._begin(current.step + 1 if current else 0, claims.entering or seen.cell, seen)
        elif self._alarm.now - self._surveyed_at >= self._timing.silence / 2:
            self._survey(seen)

    def _begin_if_due(self, seen: Observation) -> Negotiation:
        current, link = self._current, self.link
        assert current is not None
        if self._claiming.opening or self._claiming.getting_ready:  # never plan more than one cell ahead
            return current
        lead = 0
        if link.latest_step > current.step + (current.phase <= CONTESTING):
            steps = (peer.packet.step for peer in link.in_range(current.step, current.cell).values())
            lead = max((step for step in steps if step < MAX_STEP // 2), default=0)  # leave room to count on
        # A wait lasts as long as a move, unless a neighbour is ready sooner.
        waited = current.phase == STAYING and (
            lead > current.step or self._alarm.past(current.began_at + self._timing.fastest_move)
        )
        if current.phase == GOING or waited or lead > current.step + 1:
            return self._begin(max(current.step + 1, lead), current.next_cell, seen)
        return current

    def _begin(self, step: int, cell: Cell, seen: Observation) -> Negotiation:
        link, last, lockstep = self.link, self._current, self._claiming.opening is not None
        if last and (last.phase == DECIDING or step != last.step + 1):
            link.drop_records()
        link.move_to(cell, self._shape)
        sensed = self._survey(seen)
        waypoint, closed = self._detour.steer(cell, self._goals.aim(cell))
        if (waypoint, passing := waypoint != self.goal) != self._waypoint:
            self._planner.set_goal(0, waypoint, passing=passing)
            self._waypoint = (waypoint, passing)
        view = StepView(seen, cell, self._planner.fov)
        others = sensed - {cell}
        if not lockstep:  # move this robot and its neighbours to where they will be
            neighbours = link.in_range(step, cell)
            others = set(neighbours)
            bodies = {seen.cell, *(held for peer in neighbours.values() for held in peer.body())}
            view.paint(bodies - others, FREE, over=ROBOT)
            view.paint(others, ROBOT)
        if closed:
            view.paint(closed, WALL, over=FREE)
            view.paint(self._detour.silent, WALL)
        view.paint([cell], ROBOT)
        self._current = current = Negotiation(
            self._planner, link, step, cell, view, others, self._alarm.now, lockstep=lockstep
        )
        self._progress.count_step(seen.cell, None if self.stopped else self.goal)
        self.counters["steps"] += 1
        return current

    def _survey(self, seen: Observation) -> set[Cell]:
        """Notice who has fallen silent. Returns the cells that show robots."""
        now = self._surveyed_at = self._alarm.now
        self.link.forget_silent(now)
        heard = {seen.cell, self._claiming.claims.entering or seen.cell}
        for peer in self.link.peers.values():
            heard.update(peer.body())
        sensed = sensed_robots(seen, self._planner.r_comm)
        self._detour.survey(seen, sensed - heard, heard, now)
        return sensed

    def _contest(self, current: Negotiation) -> bool:
        """Returns whether the negotiation was settled."""
        if self._claiming.claims.target:  # the last step's move has yet to start
            return False
        verdict = STAYING if self.stopped else current.contest(self.id)
        if verdict == GOING and not self._alarm.past(self._rest_until):
            return False
        if verdict == CONTESTING:
            if not self._alarm.past(current.round_began_at + self._timing.patience):
                return False
            self.counters["timeouts"] += 1
            verdict = STAYING
        current.phase = verdict
        if verdict == GOING:
            self._claiming.claim(current.step, current.cell, current.target)
        return True

    def _drive(self, seen: Observation) -> Move | None:
        claiming, claims, alarm = self._claiming, self._claiming.claims, self._alarm
        if claims.target is None and not seen.halted:
            return None
        if not self.stopped and (move := claiming.command(seen)):
            self.counters["moves"] += not seen.halted
            return move
        if claims.target is None or claims.entering:
            return None
        obstacle, timed_out = claiming.lasting_obstacle(self.link.peers.values(), self._detour.silent)
        if not obstacle and not self.stopped:
            alarm.past(alarm.now + 2 * self._timing.repeat)
            return None
        assert self._current is not None
        self._progress.obstacle = obstacle
        self.counters["timeouts"] += timed_out
        claims.withdraw()
        if claiming.opening:
            self._current.phase = STAYING
        else:
            self._rest_until = alarm.now + self._timing.fastest_move / 2
            self._begin(self.step + 1, seen.cell, seen)
        return None

    def _speak(self, current: Negotiation, seen: Observation) -> bytes | None:
        claiming, link, alarm, now = self._claiming, self.link, self._alarm, self._alarm.now
        grants, sides = claiming.answers(), claiming.sides_to_ask()
        # Only a robot within two moves can be affected by this one's verdict.
        verdict = (current.phase, current.links)
        news = bool(link.unsent or (verdict != self._announced and link.peers_within(current.cell, 2)))
        unasked = link.sent_at < claiming.claimed_at or not set(sides) <= set(self._asked)
        ask = sides and (unasked or alarm.past(link.sent_at + self._timing.repeat))
        if not (news or grants or ask or now >= link.due_at):
            return None
        self._announced, self._asked = verdict, sides
        if sides:
            alarm.past(now + self._timing.repeat)
        packet = Packet(
            sender=self.id,
            boot=self.boot,
            serial=link.serial,
            step=current.step,
            cell=current.cell,
            behind=move_between(current.cell, seen.cell) or WAIT,
            phase=current.phase,
            move=current.move,
            priority=current.priority,
            links=current.links,
            missed=now < link.missing_until,
            published=current.round + 1,
            records=link.records_to_send(now),
            request=claiming.request(link.serial, sides) if sides else None,
            grants=grants,
        )
        return link.send(packet, now, news=news)
