"""Explores the reservation rule exhaustively, and then copies of it that each lack one check.

python benchmarks/explore_reservations.py [NAME...]

The real rule must never let two robots hold the same floor, and each broken copy must.
"""

import gc
import inspect
import sys
import time
from typing import Any

from gnn_planner.simulation.reservation_explorer import Case, explore
from gnn_planner.traffic import reservations

N, W, C, E, S = (0, 1), (-1, 0), (0, 0), (1, 0), (0, -1)

MEETING = ((W, C), (E, C))
HEAD_ON = ((W, C, N), (E, C, S))
CROSSING = ((W, C, E), (S, C, N))
FOLLOWING = ((W, C, E), (C, E, (2, 0)))
SWAP = ((W, C), (C, W))
JUNCTION = ((W, E), (S, N), ((1, 1), (-1, -1)))
APPROACHING = (((-2, 0), W, C), (E, C))  # the first request may be for floor that nobody else wants
PARTING = ((C, W), ((0.4, 0), (1.4, 0)))
CREEPING = ((C, (0.004, 0), (0.008, 0)), ((0.4, 0), (0.396, 0)))

CASES = {
    "head-on": Case(HEAD_ON, (2, 1)),
    "head-on-silences": Case(HEAD_ON, (1, 1), silences=2),
    "crossing": Case(CROSSING, (2, 1), silences=1),
    "following": Case(FOLLOWING, (2, 1), silences=1),
    "swap": Case(SWAP, (1, 1), silences=2),
    "meeting-stall": Case(MEETING, (1, 1), silences=2, stalls=1),
    "meeting-forget": Case(MEETING, (1, 1), silences=1, forgets=1),
    "meeting-restart": Case(MEETING, (2, 1), silences=1, restarts=1, spared=(1,)),
    "meeting-restart-forget": Case(MEETING, (1, 1), silences=1, forgets=1, restarts=1),
    "meeting-restart-silences": Case(MEETING, (1, 1), silences=2, restarts=1),
    "junction": Case(JUNCTION, (1, 1, 1)),
    "parting": Case(PARTING, (1, 1), silences=2),
    "creeping": Case(CREEPING, (2, 1), silences=1),
}

# Text in reservations.py, what replaces it, and a case that shows the need for it.
BREAKS = {
    "needs-no-acks": (" and not awaited", "", Case(MEETING, (1, 1))),
    "takes-any-packet-for-an-ack": ("if self._ticket in claim.acks:", "if True:", Case(MEETING, (1, 1))),
    "reuses-its-ticket": (
        "(self._ticket + 1) % TICKETS",
        "self._ticket",
        Case(APPROACHING, (2, 1), silences=1),
    ),
    "tickets-ignore-the-boot": (
        "self._boot = boot",
        "self._boot = 0",
        Case(MEETING, (2, 1), silences=1, restarts=1, spared=(1,)),
    ),
    "keeps-old-acks": ("self._acked = set()", "pass", Case(MEETING, (2, 1), silences=1)),
    "ignores-serials": ("known and serial <= known.serial", "False", Case(MEETING, (1, 1))),
    "ignores-held-floor": ("wanted.overlaps(claim.held, -allowed)", "False", Case(SWAP, (1, 0))),
    "ignores-wanted-floor": ("wanted.overlaps(claim.wanted, -allowed)", "False", Case(MEETING, (1, 1))),
    "lower-id-does-not-wait": ("contested |= on_wanted", "pass", Case(MEETING, (1, 1), silences=1)),
    "does-not-listen-after-boot": (
        "self._asked_at = self._listening_since = now",
        "self._asked_at = self._listening_since = -2 * silence",
        Case(SWAP, (1, 0), restarts=1),
    ),
    "does-not-listen-after-a-stall": (
        "        self._listening_since = now\n",
        "",
        Case(MEETING, (1, 1), stalls=2),
    ),
    "drops-a-silent-claim": (
        "            allowed =",
        "            if now - at >= self._silence:\n                continue\n            allowed =",
        Case(SWAP, (1, 0), silences=1),
    ),
    "drops-a-deaf-claim": (
        "            allowed =",
        "            if robot in dict(self.deaf):\n                continue\n            allowed =",
        Case(MEETING, (1, 1), silences=1),
    ),
    "mixes-up-boots": (
        "        known =",
        "        sender = (sender[0], 0)\n        known =",
        Case(MEETING, (1, 1), silences=1, restarts=1, spared=(1,)),
    ),
    "keeps-a-forgotten-ack": (
        "self._acked.discard(sender)",
        "pass",
        Case(MEETING, (1, 1), silences=1, forgets=1),
    ),
    "excuses-any-overlap": ("min(gap, max(at_start, gap - _ROUNDING))", "-1", Case(CREEPING, (1, 0))),
    "creeps-by-rounding": ("max(at_start, gap - _ROUNDING)", "gap - _ROUNDING", Case(CREEPING, (1, 0))),
}


def broken_rule(old: str, new: str) -> Any:
    source = inspect.getsource(reservations)
    assert source.count(old) == 1, old
    module: dict[str, Any] = {"__name__": reservations.__name__}
    exec(source.replace(old, new), module)
    return module["Reservations"]


def main(names: list[str]) -> int:
    wrong = 0
    for name in names or [*CASES, *BREAKS]:
        gc.collect()  # the last case's states
        started = time.process_time()
        case = CASES[name] if name in CASES else BREAKS[name][2]
        outcome = explore(case) if name in CASES else explore(case, broken_rule(*BREAKS[name][:2]))
        wrong += bool(outcome.collision) != (name in BREAKS)
        found = f"COLLISION: {', '.join(outcome.collision)}" if outcome.collision else "no collision"
        print(
            f"{name:30} requests, silences, stalls, forgets, restarts {case[1:6]} {outcome.states:9,} states "
            f"{time.process_time() - started:5.1f} s  {len(outcome.arrived)} can arrive  {found}",
            flush=True,
        )
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
