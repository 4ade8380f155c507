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

    def update(self, frame: Frame, now: float) -> None:
        """Take in a frame, in any order."""
        known, step = self.frame, frame.step
        if frame.serial > known.serial:
            if step != known.step:
                self._earlier_cell = known.cell if step == known.step + 1 else frame.cell
            self.frame, self.heard_at = frame, now
        index = frame.published - len(frame.records)  # negative for the step before
        for record in frame.records:
            if step - (index < 0) > self.record_steps[index]:
                self.records[index], self.record_steps[index] = record, step - (index < 0)
            index += 1

    def cell_at(self, step: int) -> Cell:
        """Where it begins a step, as far as is known."""
        frame = self.frame
        if frame.step > step:
            return self._earlier_cell
        return beside(frame.cell, frame.move) if frame.step < step and frame.phase == GOING else frame.cell

    def body(self) -> tuple[Cell, ...]:
        """The cells in which it may be sensed."""
        frame = self.frame
        behind = beside(frame.cell, frame.behind) if frame.behind else frame.cell
        return frame.cell, behind, beside(frame.cell, frame.move) if frame.phase == GOING else frame.cell
