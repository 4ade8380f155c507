"""Small bounds only; benchmarks/explore_reservations.py has the large ones."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from gnn_planner.simulation.reservation_explorer import Case, explore

bench = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/explore_reservations.py"))


@pytest.mark.parametrize(
    ("case", "arrived"),
    [
        (Case(bench.HEAD_ON, (1, 1)), {0, 1}),
        (Case(bench.CROSSING, (1, 1), silences=1), {0, 1}),
        (Case(bench.FOLLOWING, (1, 1)), {0, 1}),
        (Case(bench.SWAP, (1, 1), silences=1, stalls=1), set()),
        (Case(bench.MEETING, (1, 1), silences=1, forgets=1), {0, 1}),
        (Case(bench.MEETING, (1, 1), silences=1, restarts=1, spared=(1,)), {0, 1}),
        (Case(bench.JUNCTION, (1, 1, 0)), {0, 1}),
        (Case(bench.PARTING, (1, 1)), {0, 1}),
        (Case(bench.CREEPING, (2, 1)), set()),
    ],
)
def test_no_behaviour_lets_two_robots_hold_the_same_floor(case, arrived):
    outcome = explore(case)
    assert outcome.collision == []
    assert outcome.arrived == arrived


@pytest.mark.parametrize("name", bench.BREAKS)
def test_a_rule_that_lacks_one_check_is_caught(name):
    old, new, case = bench.BREAKS[name]
    assert explore(case, bench.broken_rule(old, new)).collision


def test_robots_that_do_not_hear_each_other_can_collide():
    assert explore(Case(bench.MEETING, (1, 1), hear_each_other=False)).collision
