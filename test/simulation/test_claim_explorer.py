"""Small bounds only; benchmarks/explore_claims.py has the large ones."""

import pytest

from gnn_planner.simulation.claim_explorer import Case, explore
from gnn_planner.traffic.claims import Claims

NW, N, NE, W, C, E, SW, S, SE = ((row, col) for row in range(3) for col in range(3))


@pytest.mark.parametrize(
    ("case", "arrived"),
    [
        (Case(((N, C), (E, C)), 2, 0, 0), {0, 1}),
        (Case(((N, C), (E, C)), 1, 0, 1), {0, 1}),
        (Case(((N, C), (S, C), (W, C)), 1, 0, 0), {0, 1, 2}),
        (Case(((NW, N), (N, C), (C, W), (W, NW)), 1, 1, 0), set()),
    ],
)
def test_no_behaviour_puts_two_robots_in_one_cell(case, arrived):
    outcome = explore(case)
    assert outcome.collision == []
    assert outcome.arrived == arrived


def test_a_robot_that_needs_no_grant_is_caught():
    class Reckless(Claims):
        def ungranted(self, now, *, lasting=0.0):
            return ()

    assert explore(Case(((N, C), (E, C)), 0, 0, 0), Reckless).collision[-1].endswith("starts")


def test_a_robot_that_forgets_what_it_granted_is_caught():
    class Forgetful(Claims):
        def answer(self, request, now):
            grant = super().answer(request, now)
            self._promised_at = {}
            return grant

    assert "robot 0 grants" in explore(Case(((N, C), (E, C)), 1, 0, 0), Forgetful).collision
