"""Keeps a robot's restart record up to date, and says what it allows."""

import math
from dataclasses import replace

from gnn_planner.driving.odometry import Bookmark
from gnn_planner.fleet.members import Member
from gnn_planner.formats.kept_file import KeptFile
from gnn_planner.robot.restart_record import RestartRecord

_ODOMETRY_PERIOD = 0.5  # seconds between writes, while the robot moves


class Restarts:
    def __init__(self, fleet: str, member: Member) -> None:
        self.file = KeptFile(fleet, f"{member.name}.json")
        self.why_not_goal = ""  # why the robot must not make for the fleet file's goal
        self._goal = member.goal[:2] if member.goal else None  # another heading does not make it a new goal
        self._saved_at = -math.inf
        try:
            text = self.file.read()
            self.record = RestartRecord() if text is None else RestartRecord.decode(text)
        except (OSError, ValueError):
            self.record = RestartRecord(replaced_goal=self._goal, lost=True)
            self.why_not_goal = f"it cannot read {self.file.path}, so its goal may have been replaced"
        else:
            if self._goal and self._goal == self.record.replaced_goal:
                self.why_not_goal = "it has restarted since the fleet file's goal was replaced"

    def note_goal(self, *, is_files: bool) -> None:
        self.why_not_goal = ""
        self._keep(replace(self.record, replaced_goal=None if is_files else self._goal))

    def note_place(self, bookmark: Bookmark | None, now: float = math.inf, *, lost: bool) -> None:
        last = self.record.odometry
        only_moved = bookmark and last and bookmark._replace(last=last.last) == last
        if bookmark and bookmark != last and not (only_moved and now < self._saved_at + _ODOMETRY_PERIOD):
            self._saved_at, last = now, bookmark
        self._keep(replace(self.record, odometry=last, lost=lost))

    def _keep(self, record: RestartRecord) -> None:
        if record != self.record:
            self.record = record
            self.file.save(record.encode())
