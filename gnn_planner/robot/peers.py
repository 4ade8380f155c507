"""What a robot remembers of a neighbour."""

from gnn_planner.robot.claims import beside
from gnn_planner.robot.frames import GOING, Frame
from gnn_planner.world.grid import Cell


class Peer:
    __slots__ = ("_earlier_cell", "frame", "heard_at", "last_boot", "record_steps", "records")

    def __init__(self, frame: Frame, rounds: int, now: float, last_boot: int | None = None) -> None:
        self.frame = frame  # the newest
        self.heard_at = now
        self.last_boot = last_boot  # from before its restart
        self.records = [b""] * rounds  # the newest of each round
        self.record_steps = [-1] * rounds
        self._earlier_cell = beside(frame.cell, frame.behind)

    def update(self, frame: Frame, now: float) -> bool:
        """Take in a frame, in any order. Returns whether it told anything new about the step."""
        known, news = self.frame, False
        if frame.serial > known.serial:
            if frame.step != known.step:
                self._earlier_cell = known.cell if frame.step == known.step + 1 else frame.cell
            news = frame.step != known.step or frame.phase != known.phase or frame.links != known.links
            self.frame, self.heard_at = frame, now
        index = frame.published - len(frame.records)  # negative for the step before
        for record in frame.records:
            step = frame.step - (index < 0)
            if step > self.record_steps[index]:
                self.records[index], self.record_steps[index], news = record, step, True
            index += 1
        return news

    def cell_at(self, step: int) -> Cell:
        """Where it begins a step, as far as is known."""
        frame = self.frame
        if frame.step > step:
            return self._earlier_cell
        return beside(frame.cell, frame.move) if frame.step < step and frame.phase == GOING else frame.cell

    def body(self) -> tuple[Cell, ...]:
        """The cells in which it may be sensed."""
        frame = self.frame
        return frame.cell, beside(frame.cell, frame.behind), self.cell_at(frame.step + 1)
