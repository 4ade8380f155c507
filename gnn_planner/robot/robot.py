"""What every robot does, whatever moves it: take goals, agree steps over the radio, and say how it fares.

Packets and the time go in, and packets come out. No I/O. A subclass gives it a body.
"""

import math
import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.goal_manager import GoalManager
from gnn_planner.robot.progress_checker import ProgressChecker
from gnn_planner.robot.robot_status import State, Status, format_place
from gnn_planner.traffic.link import Link, Network, Tile
from gnn_planner.traffic.negotiation import Opening
from gnn_planner.traffic.packets import MAX_ID, Packet, PacketError, Visit
from gnn_planner.traffic.stepper import Stepper
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.goal import Goal
from gnn_planner.world.grid import Cell
from gnn_planner.world.layout import Layout


class Output(NamedTuple):
    packet: bytes | None
    tile: Tile  # where to publish it


class Robot(ABC):
    """Feed it with `receive`, and call `poll` whenever the clock reaches `wake_at`."""

    ahead = 0  # the most cells by which its plan leads its body

    def __init__(
        self,
        model: Model,
        settings: Settings,
        robot_id: int,
        layout: Layout,
        *,
        network: Network | None = None,
        timing: Timing | None = None,
        boot: int | None = None,
    ) -> None:
        if not 0 <= robot_id <= MAX_ID:
            raise InputError("robot id", f"{robot_id} is outside 0 to {MAX_ID}")
        self.id, self.boot = robot_id, secrets.randbits(32) if boot is None else boot
        self.layout, self.frame, self.fov = layout, layout.frame, model.manifest.fov
        self.held = False  # while set, the robot stands still but answers its neighbours
        self.wake_at = -math.inf
        planner = Planner(
            model,
            settings,
            ids=np.array([robot_id]),
            goals=np.zeros((1, 2), np.int32),
            maps=layout.blocked[None],
            closed=layout.closed[None],
        )
        planner.beliefs.prepare_guidance()
        self.link = Link(network or Network(), timing or Timing(), planner, model.manifest.digest, self.ahead)
        self.counters = self.link.counters
        self._goals = GoalManager(layout if settings.prior_map else Layout.empty(layout.frame))
        self._steps, self._progress = Stepper(robot_id, planner, self.link), ProgressChecker()
        self._state = Status(State.STARTING, "waiting for a pose and a scan")
        self._twin_until = -math.inf  # another robot has been heard with this id

    @property
    def status(self) -> Status:
        if self._state.state == State.DUPLICATE:
            return self._state
        return self._goals.answer or self._state

    @property
    def goal(self) -> Goal | None:
        return self._goals.goal

    @property
    def goal_cell(self) -> Cell | None:
        return self._goals.cell

    @property
    @abstractmethod
    def cell(self) -> Cell | None:
        """Where its body is, once it knows."""

    @property
    def neighbours(self) -> list[int]:
        """The ids of the robots in radio range."""
        current = self._steps.current
        peers = self.link.in_range(current.step, current.cell).values() if current else ()
        return sorted(peer.packet.sender for peer in peers)

    @property
    def tiles(self) -> frozenset[Tile]:
        return self.link.tiles

    @property
    def step(self) -> int:
        return self._steps.step

    @property
    def trail(self) -> Sequence[Visit]:
        """The planned cells that it has passed, or made sure of."""
        return self._steps.route.trail

    def set_goal(self, goal: Goal | None) -> str:
        """Returns why the goal is refused, if it is; the old one then stays."""
        visits, old = self._steps.route.visits, self.goal
        refusal = self._goals.take(goal, goal and self._cell_for(goal), visits[0].cell if visits else None)
        if self.goal != old:
            self._progress.start_trip()
            self._start_trip()
        self.wake_at = -math.inf
        return refusal

    def reject_goal(self, reason: str) -> None:
        """Report a goal that the host could not read."""
        self._goals.reject(reason)

    def set_overhead(self, cells: NDArray[np.uint8]) -> None:
        """A map from above, (height, width) of FREE, WALL and UNSEEN."""
        self._steps.set_overhead(cells)

    def receive(self, data: bytes, now: float) -> None:
        origin = self.link.codec.peek(data)
        if origin and origin[0] != self.id and self.link.is_far(*origin):
            self.counters["frames_received"] += 1
            self.link.far_off[origin[0]] = now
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
                self._twin_until = now + self.link.timing.silence
            return
        self.counters["frames_received"] += 1
        self._note(packet, now)
        if self.link.hear(packet, now) and (current := self._steps.current):
            due_at = now if current.concerns(packet) else self.link.due_at
            if due_at < self.wake_at:
                self.wake_at = max(due_at, now)

    def poll(self, now: float) -> Output:
        link, steps = self.link, self._steps
        link.forget_silent(now)
        self._goals.update(now)
        deadline = self._plan(now)
        data = None
        if steps.current and ((news := steps.has_news) or now >= link.due_at):
            data = link.send(self._packet(now), now, news=news)
        self._state = self._next_state(now)
        deadlines = (
            deadline,
            steps.deadline,
            self._goals.deadline,
            link.due_at if steps.current else math.inf,
        )
        self.wake_at = min(deadlines)
        return Output(data, link.tile)

    def _must_hold(self, now: float) -> bool:
        return self.held or now < self._twin_until

    def _begin(self, opening: Opening, now: float) -> None:
        self._steps.begin(opening, self._aim(), now)
        if not opening.rests:
            self._progress.count_step(opening.cell, None if self._must_hold(now) else self.goal_cell)

    def _next_state(self, now: float) -> Status:
        """The first state that applies."""
        if now < self._twin_until:
            return Status(State.DUPLICATE, f"another robot is using id {self.id}")
        if self._steps.current is None:
            return Status(State.STARTING, self._fault(now) or "waiting for a pose and a scan")
        if self.held:
            return Status(State.STOPPED)
        if fault := self._fault(now):
            return Status(State.STUCK, fault)
        if self.goal_cell is None:
            return Status(State.IDLE)
        if self._has_arrived():
            return Status(State.ARRIVED)
        if ahead := self._steps.queues_behind:
            place = "is on it" if ahead[1] else "is ahead in the queue"
            return Status(
                State.STUCK,
                f"robot {ahead[0]} has the same goal cell, at {self._place(self.goal_cell)}, and {place}",
            )
        cause = self._hindrance(now)
        return Status(State.STUCK, cause) if cause else Status(State.MOVING)

    def _why_no_way(self, blocker: str) -> str:
        """For a robot whose plan gets nowhere. `blocker` names the nearest thing that is not on its map."""
        link, end = self.link, self._steps.route.end
        near = [
            f"robot {peer} at {self._place(link.peers[peer].packet.cell)}"
            for peer in sorted(link.peers_within(end, 2))
        ]
        if blocker and (self._steps.has_no_route or not near):
            return f"no route past {blocker}"
        return f"no way past {', '.join(near)}" if near else f"no route to the goal from {self._place(end)}"

    def _place(self, cell: Cell) -> str:
        return format_place(*self.layout.place(cell)[:2])

    def _cell_for(self, goal: Goal) -> Cell | str:
        """Or why it has none."""
        return self.frame.cell_at(goal.x, goal.y)

    def _aim(self) -> Cell | None:
        """The cell to plan for."""
        return self.goal_cell

    def _packet(self, now: float) -> Packet:
        return self._steps.packet(self.boot, now)

    def _note(self, packet: Packet, now: float) -> None:  # noqa: B027 (only a body on wheels needs it)
        """Take in what a teammate's packet means for the body."""

    def _start_trip(self) -> None:  # noqa: B027
        """The goal has changed."""

    def _fault(self, now: float) -> str:
        """What keeps the body from moving at all."""
        return ""

    @abstractmethod
    def _plan(self, now: float) -> float:
        """Begin and carry on the steps that are due. Returns when the next one is."""

    @abstractmethod
    def _has_arrived(self) -> bool: ...

    @abstractmethod
    def _hindrance(self, now: float) -> str:
        """Why it has not been getting on, if it has not."""
