"""Keeps two robots out of one cell, whatever the radio does. docs/safety.md has the argument.

A robot enters a cell only on a fresh scan that shows it free, and only if each other side of that cell is
seen to be empty, or has granted the claim, or must give way.
"""

import math
from typing import NamedTuple

from gnn_planner.traffic.signals import Observation
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.grid import DOWN, LEFT, MOVES, RIGHT, UP, Cell
from gnn_planner.world.sensing import FREE, WALL

SIDES = (UP, RIGHT, DOWN, LEFT)  # of a cell, each named by the move that leads from the cell to it

# (first, second): a robot on the first side of a cell needs no grant from the second. Each pair of sides
# appears one way only. The order is a circle, so that no dead robot shuts a cell off from every side.
RIGHT_OF_WAY = frozenset({(UP, RIGHT), (RIGHT, DOWN), (DOWN, LEFT), (LEFT, UP), (UP, DOWN), (RIGHT, LEFT)})

_OFFSETS = [(row, col) for row, col in MOVES.tolist()]
_MOVE_BY_OFFSET = {offset: move for move, offset in enumerate(_OFFSETS)}


def beside(cell: Cell, move: int) -> Cell:
    rows, cols = _OFFSETS[move]
    return cell[0] + rows, cell[1] + cols


def move_between(origin: Cell, target: Cell) -> int | None:
    return _MOVE_BY_OFFSET.get((target[0] - origin[0], target[1] - origin[1]))


class Request(NamedTuple):
    robot: int
    boot: int
    ticket: int  # never used twice in one boot
    cell: Cell
    sides: tuple[int, ...]  # whose grants are wanted


class Grant(NamedTuple):
    robot: int  # these four repeat the request
    boot: int
    ticket: int
    cell: Cell
    side: int  # where the granter is


class Claims:
    def __init__(self, robot: int, boot: int, timing: Timing, now: float) -> None:
        self.seen: Observation | None = None
        self.origin: Cell | None = None  # the claim, from one cell to the next
        self.target: Cell | None = None
        self.started_at = -math.inf
        self._robot, self._boot, self._timing, self._booted_at = robot, boot, timing, now
        self._commanded: Cell | None = None  # a move too recent for the observations to show
        self._asked_at: dict[int, float] = {}  # by ticket, for this claim
        self._granted_at: dict[int, float] = {}  # by side: when the request that it answered was sent
        self._promised_at: dict[Cell, float] = {}  # grants given

    @property
    def entering(self) -> Cell | None:
        """The second cell that the robot holds while it moves."""
        return self._commanded or (self.seen.entering if self.seen else None)

    def observe(self, seen: Observation) -> None:
        # A command from before a restart may not show in the earliest observations.
        if seen.time >= (self.seen.time if self.seen else self._booted_at + self._timing.show_wait):
            self.seen = seen
            if seen.time > self.started_at + self._timing.show_wait:
                self._commanded = None

    def fresh(self, now: float) -> Observation | None:
        return self.seen if self.seen and 0 <= now - self.seen.time <= self._timing.scan_age else None

    def claim(self, origin: Cell, target: Cell) -> None:
        self.withdraw()
        self.origin, self.target = origin, target

    def withdraw(self) -> None:
        self.origin = self.target = None
        self._asked_at, self._granted_at = {}, {}

    def request(self, ticket: int, sides: tuple[int, ...], now: float) -> Request:
        assert self.target is not None
        life = self._timing.grant_life
        self._asked_at = {old: time for old, time in self._asked_at.items() if now - time <= life}
        self._asked_at[ticket] = now
        return Request(self._robot, self._boot, ticket, self.target, sides)

    def answer(self, request: Request, now: float) -> Grant | None:
        """Promise to keep out of a cell for a while, unless this robot wants it or is entering it."""
        seen, cell = self.fresh(now), request.cell
        if seen is None or cell in (self.target, self.entering):
            return None
        for side in request.sides:
            if beside(cell, side) in (seen.cell, self.entering):
                lease = self._timing.fastest_move
                self._promised_at = {old: at for old, at in self._promised_at.items() if now - at < lease}
                self._promised_at[cell] = now
                return Grant(request.robot, request.boot, request.ticket, cell, side)
        return None

    def accept(self, grant: Grant) -> None:
        asked_at = self._asked_at.get(grant.ticket)
        if asked_at is not None and (grant.robot, grant.boot, grant.cell) == (
            self._robot,
            self._boot,
            self.target,
        ):
            self._granted_at[grant.side] = max(asked_at, self._granted_at.get(grant.side, asked_at))

    def ungranted(self, now: float, *, lasting: float = 0.0) -> tuple[int, ...]:
        """The sides of the claimed cell from which a robot might enter it too, within `lasting`."""
        assert self.origin is not None and self.target is not None
        own_side = move_between(self.target, self.origin)
        # After a restart, any cell may have been promised.
        promised = now - self._promised_at.get(self.target, self._booted_at) < self._timing.fastest_move
        return tuple(
            side
            for side in SIDES
            if side != own_side
            and (promised or (own_side, side) not in RIGHT_OF_WAY)
            and self.scanned(beside(self.target, side)) not in (FREE, WALL)
            and now + lasting - self._granted_at.get(side, -math.inf) > self._timing.grant_life
        )

    def start(self, now: float) -> bool:
        """Whether the claimed move may be driven from this instant. If so, the robot now holds both cells."""
        seen, target = self.fresh(now), self.target
        if seen is None or target is None or self.entering or seen.cell != self.origin:
            return False
        if self.scanned(target) != FREE or self.ungranted(now):
            return False
        self._commanded, self.started_at = target, now
        self.withdraw()
        return True

    def scanned(self, cell: Cell) -> int:
        """What the latest scan shows in a cell up to three moves away."""
        assert self.seen is not None
        (row, col), scan = self.seen.cell, self.seen.scan
        reach = len(scan) // 2
        return scan.item(cell[0] - row + reach, cell[1] - col + reach)
