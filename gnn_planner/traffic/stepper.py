"""Agrees one step after another with the neighbours, and adds each move that it wins to the route."""

import math

import numpy as np
from numpy.typing import NDArray

from gnn_planner.planner.planner import Planner
from gnn_planner.traffic.link import Link
from gnn_planner.traffic.negotiation import Negotiation, Opening
from gnn_planner.traffic.packets import DECIDING, GOING, MAX_STEP, Packet
from gnn_planner.traffic.route import Route
from gnn_planner.world.grid import UNREACHABLE, Cell, ClosedMoves, moves_apart
from gnn_planner.world.sensing import ROBOT


class Stepper:
    """Its host says when a step begins. A route that is cut or begun anew needs a new step at once."""

    def __init__(self, robot: int, planner: Planner, link: Link) -> None:
        self.route = Route()
        self.current: Negotiation | None = None
        self.waits = 0  # steps in a row without a move
        self._robot, self._planner, self._link = robot, planner, link
        self._aim: tuple[Cell, bool] | None = None  # the planner's goal, and whether it is only passing
        self._told = (DECIDING, 1)  # the phase and links in the last packet

    @property
    def step(self) -> int:
        return self.current.step if self.current else 0

    @property
    def deadline(self) -> float:
        return self.current.deadline if self.current else math.inf

    @property
    def has_news(self) -> bool:
        """Only a robot within two moves can be affected by this one's verdict."""
        current, link = self.current, self._link
        changed = (
            current and (current.phase, current.links) != self._told and link.peers_within(current.cell, 2)
        )
        return bool(link.unsent or changed)

    @property
    def has_no_route(self) -> bool:
        return bool(self._planner.beliefs.maps.cost_to_go[0][self.route.end] == UNREACHABLE)

    @property
    def queues_behind(self) -> tuple[int, bool] | None:
        return self._planner.queues_behind(0)

    def aims_at(self, goal: Cell) -> bool:
        """Whether the latest step was planned for this goal."""
        return self._aim == (goal, False)

    def latest_step(self, *, of_routes: bool) -> int:
        """Of the neighbours, or of all whose routes come near. A later visit must have a later step."""
        link, end, own = self._link, self.route.end, self.step
        later = [peer.packet for peer in link.peers.values() if own < peer.packet.step < MAX_STEP // 2]
        if of_routes:
            near = (
                one for one in later if any(moves_apart(cell, end) <= link.r_comm for _, cell in one.route)
            )
        else:
            near = (one for one in later if math.dist(one.cell, end) <= link.r_comm)
        return max((packet.step for packet in near), default=own)

    def set_overhead(self, cells: NDArray[np.uint8]) -> None:
        self._planner.beliefs.set_overhead(cells)

    def set_closed(self, closed: ClosedMoves) -> None:
        """Replace the closed moves, at any time. None is won from now on, but those on the route stay."""
        self._planner.beliefs.set_closed(closed)

    def see_closed(self, cell: Cell, seen: ClosedMoves) -> None:
        """Before a step begins, add the closed moves of the field of view round `cell`."""
        self._planner.beliefs.see_closed(np.array([cell], np.int32), seen[None].copy())

    def forget_obstacles(self) -> None:
        self._planner.beliefs.forget_obstacles(0)
        self._aim = None

    def begin(self, opening: Opening, goal: Cell | None, now: float) -> None:
        """A robot with no goal aims at where it stands, and so makes way for everybody."""
        link, last = self._link, self.current
        link.begin_step(follows_on=bool(last and last.phase != DECIDING and opening.step == last.step + 1))
        link.move_to(opening.cell, self._planner.beliefs.maps.terrain.shape[1:])
        if (aim := (goal or opening.cell, goal is None)) != self._aim:
            self._planner.set_goal(0, aim[0], passing=aim[1])
            self._aim = aim
        opening.view.paint([opening.cell], ROBOT)
        self.current = Negotiation(self._planner, link, opening, now)
        self.waits += not opening.rests
        link.counters["steps"] += 1

    def proceed(self, now: float, *, may_move: bool) -> None:
        if (current := self.current) and not current.is_over:
            current.proceed(self._robot, now, may_move=may_move)
            if current.phase == GOING:
                self.route.add(current.target, current.step)
                self.waits = 0
                self._link.counters["moves"] += 1

    def packet(self, boot: int, now: float) -> Packet:
        current, link = self.current, self._link
        assert current is not None
        self._told = (current.phase, current.links)
        return Packet(
            sender=self._robot,
            boot=boot,
            serial=link.serial,
            step=current.step,
            cell=current.cell,
            phase=current.phase,
            move=current.move,
            priority=current.priority,
            links=current.links,
            missed=now < link.missing_until,
            published=current.round + 1,
            published_before=link.published_before,
            records=link.records_to_send(now),
            route=tuple(self.route.visits),
        )
