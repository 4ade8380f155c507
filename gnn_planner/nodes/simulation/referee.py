"""Each simulation's first process. It waits for the others, and gives the result and the run record."""

import math
from typing import Generic

from gnn_planner.bringup.simulated_run import Options
from gnn_planner.fleet import names
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.text import write_text
from gnn_planner.nodes.parameters import read_options
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.nodes.reports import Report, Roster
from gnn_planner.simulation.progress import Pace, say
from gnn_planner.simulation.scoreboard import Scoreboard
from gnn_planner.streams import ignore_closed_pipes

_START_TIMEOUT = 300.0  # seconds


class RefereeNode(PolledNode, Generic[Options]):
    """It prevents nothing, and keeps score by the goals that the robots report."""

    board: Scoreboard
    pace: Pace
    start_check: float  # seconds between looks at who is up

    def __init__(self, name: str, kind: type[Options]) -> None:
        super().__init__(name)
        ignore_closed_pipes()
        self.read_parameter("scenario")  # which has no default here
        self.options = read_options(self, kind)
        self.scenario = self.options.load_scenario()
        self.names = [names.robot_name(robot) for robot in range(self.scenario.robots)]
        self.roster = Roster(self, self.get_namespace(), self.on_report)
        self.started_at, self._created_at = math.inf, self.now()

    def try_to_start(self, now: float) -> list[str]:
        """Returns who is still missing."""
        raise NotImplementedError

    def play(self, now: float) -> float:
        """`poll`, once the run has begun."""
        raise NotImplementedError

    def result(self) -> tuple[list[str], bool]:
        """The last lines, and whether the run passed."""
        raise NotImplementedError

    def describe_run(self) -> tuple[str, bool]:
        """The run record's `source` and `lockstep`."""
        raise NotImplementedError

    def on_report(self, report: Report, last: Report | None) -> None:
        raise NotImplementedError

    def poll(self, now: float) -> float:
        if self.started_at < math.inf:
            return self.play(now)
        if not (missing := names.list_some(self.try_to_start(now))):
            self.started_at = self.now()
            self.pace.restart(self.started_at)
            return now
        if now > self._created_at + _START_TIMEOUT:
            say(f"error: nothing heard from {missing} in {_START_TIMEOUT:.0f} s")
            self.running = False
        elif self.pace.is_due(now):
            say(f"waiting for {missing}")
        return self.now() + self.start_check

    def finish(self) -> int:
        if self.started_at == math.inf:
            return 1
        try:
            lines, passed = self.result()
            say("\n".join(lines))
            return int(not passed)
        finally:  # if either the result or the record cannot be written, the other still is
            if self.options.paths:
                source, lockstep = self.describe_run()
                record = format_run_record(
                    self.scenario,
                    self.board.paths,
                    source=source,
                    settings=self.options.settings,
                    digest=self.read_parameter("digest", ""),
                    lockstep=lockstep,
                    goal_changes=self.board.goal_changes,
                )
                write_text(self.options.paths, record)
