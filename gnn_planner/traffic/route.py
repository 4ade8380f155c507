"""The cells that a robot has agreed to pass, and who passes each one first.

The routes of a fleet make an action dependency graph (Hönig et al. 2019), of which each robot sees its own
part. Step numbers only order the visits to a cell.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from gnn_planner.traffic.packets import STAYING, Packet, Visit
from gnn_planner.world.grid import Cell

_TRAIL = 2**16  # visits


class Turn(NamedTuple):
    """Counts are of visits, from the start of the route."""

    clear: int  # that no robot has yet to pass first
    sound: int  # that fit the others' plans. The rest must be planned again
    after: int | None  # the robot that comes first at the next visit


class Route:
    """The first visit is the last cell that the robot has made sure of. Nobody comes before it there."""

    def __init__(self) -> None:
        self.visits: list[Visit] = []
        self.trail: deque[Visit] = deque(maxlen=_TRAIL)  # every first visit so far

    @property
    def end(self) -> Cell:
        return self.visits[-1].cell

    def begin(self, cell: Cell) -> None:
        self.visits = [Visit(0, cell)]
        if not self.trail or self.trail[-1].cell != cell:
            self.trail += self.visits

    def add(self, cell: Cell, step: int) -> None:
        self.visits.append(Visit(step, cell))

    def advance(self, visits: int) -> None:
        self.trail += self.visits[1 : visits + 1]
        del self.visits[:visits]

    def cut(self, visits: int) -> None:
        del self.visits[visits:]

    def turn(self, robot: int, others: Iterable[Packet]) -> Turn:
        visits = self.visits
        clear = sound = len(visits)
        cells, after = {cell for _, cell in visits[1:]}, None
        for other in others if cells else ():
            for place, (entered, cell) in enumerate(other.route):
                if cell not in cells:
                    continue
                for own in range(1, sound):
                    step = visits[own].step
                    if visits[own].cell != cell or (place and (step, robot) < (entered, other.sender)):
                        continue
                    if own < clear:
                        clear, after = own, other.sender
                    if _is_in_the_way(other, place, step, visits[own - 1].cell):
                        sound = own
                        break
        return Turn(clear, sound, after)


def _is_in_the_way(other: Packet, place: int, step: int, origin: Cell) -> bool:
    """Whether a robot is still on a visit when another comes from `origin`, or would swap with it."""
    if place + 1 == len(other.route):
        return other.step > step or (other.step == step and other.phase == STAYING)
    leaves, onward = other.route[place + 1]
    return leaves > step or (leaves == step and onward == origin)
