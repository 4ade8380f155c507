"""Stops each fleet the moment that it is found, and prints its name and its robots' answers."""

import json
import signal
from functools import partial

from gnn_planner.nodes.operator.early_stops import EarlyStops
from gnn_planner.nodes.operator.finder import FinderNode
from gnn_planner.nodes.operator.roll_call import Answer
from gnn_planner.nodes.operator.stop_order import StopOrder
from gnn_planner.nodes.reports import Report, Roster


class StopperNode(FinderNode):
    def __init__(self) -> None:
        super().__init__()
        self._orders: list[StopOrder] = []
        self._early, self._reached = EarlyStops(self._named, self.now()), set[str]()

    def poll(self, now: float) -> float:
        wake_at = super().poll(now)
        for order in self._orders:
            order.repeat()
        self._early.poll(now, self._reached)
        return wake_at

    def finish(self) -> int:
        signal.alarm(self.exit_limit)
        self._early.close()
        return 0

    def on_fleet(self, fleet: str) -> None:
        super().on_fleet(fleet)
        roster = Roster(self, fleet, partial(self._on_report, fleet))
        self._orders.append(StopOrder(self, fleet, roster, stop=True))

    def _on_report(self, fleet: str, report: Report, _: Report | None) -> None:
        if report.stopped:
            self._reached.add(fleet)
        stopped = report.stopped and not report.saving
        answer = Answer(fleet, report.name, report.id, report.fleet_size, stopped, report.warning)
        print(json.dumps(answer), flush=True)
