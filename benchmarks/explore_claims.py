"""Explores the claim code exhaustively, and then copies of it that each lack one check.

python benchmarks/explore_claims.py [NAME...]

The real code must never put two robots in one cell, and each broken copy must.
"""

import inspect
import sys
import time
from typing import Any

from gnn_planner.simulation.claim_explorer import Case, explore
from gnn_planner.traffic import claims

NW, N, NE, W, C, E, SW, S, SE = ((row, col) for row in range(3) for col in range(3))

# The routes, and then how many requests, timeouts and restarts one behaviour may have.
CASES = {
    "2-corner": Case(((N, C), (E, C)), 2, 1, 1),
    "2-opposite": Case(((N, C), (S, C)), 2, 1, 1),
    "2-swap": Case(((N, C), (C, N)), 2, 1, 1),
    "2-follow": Case(((C, N), (E, C)), 1, 1, 1),
    "2-late-with-right": Case(((E, C), (NW, N, C)), 1, 1, 1),
    "2-late-without": Case(((N, C), (NE, E, C)), 1, 1, 1),
    "3-sides": Case(((N, C), (S, C), (W, C)), 2, 0, 0),
    "3-sides-faults": Case(((N, C), (S, C), (W, C)), 1, 1, 1),
    "3-replaced": Case(((E, C), (N, (-1, 1)), (NW, N, C)), 1, 0, 0),
    "4-ring": Case(((NW, N), (N, C), (C, W), (W, NW)), 1, 1, 1),
    "4-ring-opens": Case(((NW, N), (N, C), (C, E), (W, NW)), 1, 0, 0),
    "4-sides": Case(((N, C), (E, C), (S, C), (W, C)), 1, 0, 0),
}

# Text in claims.py, what replaces it, and a case that shows the need for it.
BREAKS = {
    "no-grant-needed": (" or self.ungranted(now):", ":", Case(((N, C), (E, C)), 0, 0, 0)),
    "grants-a-cell-it-claims": (
        "(self.target, self.entering):",
        "(self.entering,):",
        Case(((N, C), (S, C)), 2, 0, 0),
    ),
    "forgets-its-grants": ("self._promised_at[cell] = now", "pass", Case(((N, C), (E, C)), 1, 0, 0)),
    "forgets-across-restarts": (
        "self._promised_at.get(self.target, self._booted_at)",
        "self._promised_at.get(self.target, -math.inf)",
        Case(((N, C), (E, C)), 1, 0, 1),
    ),
    "ignores-the-boot-id": (
        "self._asked_at.get(grant.ticket)\n",
        "self._asked_at.get(grant.ticket)\n        grant = grant._replace(boot=self._boot)\n",
        Case(((N, C), (E, C)), 2, 0, 1),
    ),
    "grants-never-lapse": (
        "now + lasting - self._granted_at.get(side, -math.inf) > self._timing.grant_life",
        "side not in self._granted_at",
        Case(((N, C), (E, C)), 1, 0, 0),
    ),
    "uses-stale-scans": (" <= self._timing.scan_age", "", Case(((E, C), (NW, N, C)), 0, 0, 0)),
}


def broken_claims(old: str, new: str) -> Any:
    source = inspect.getsource(claims)
    assert source.count(old) == 1, old
    module: dict[str, Any] = {"__name__": claims.__name__}
    exec(source.replace(old, new), module)
    return module["Claims"]


def main(names: list[str]) -> int:
    wrong = 0
    for name in names or [*CASES, *BREAKS]:
        started = time.process_time()
        case = CASES[name] if name in CASES else BREAKS[name][2]
        outcome = explore(case) if name in CASES else explore(case, broken_claims(*BREAKS[name][:2]))
        wrong += bool(outcome.collision) != (name in BREAKS)
        found = f"COLLISION: {', '.join(outcome.collision)}" if outcome.collision else "no collision"
        print(
            f"{name:24} requests, timeouts, restarts {case[1:]} {outcome.states:9,} states "
            f"{time.process_time() - started:5.1f} s  {len(outcome.arrived)} can arrive  {found}",
            flush=True,
        )
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
