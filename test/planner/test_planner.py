from contextlib import suppress

import numpy as np
import pytest

from gnn_planner.planner.inbox import Inbox, link_neighbours
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.ranking import is_last_ranking
from gnn_planner.planner.settings import Settings
from gnn_planner.search.anytime import plan_paths
from gnn_planner.simulation.batch.lockstep import run_scenarios
from gnn_planner.world.grid import MOVES
from gnn_planner.world.maps import MAP_GENERATORS
from gnn_planner.world.metrics import score_paths
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.sensing import sense
from gnn_planner.world.validator import find_violations

LIVELOCKS = {
    "reversing a dead end": (".### .D.. .### C### B### A###", ".### .... a### b### c### d###"),
    "a swap far from the only lay-by": (
        "AB............... ##############.##",
        "ba............... ##############.##",
    ),
}


def draw(kind, side, robots, seed):
    rng = np.random.default_rng(seed)
    return draw_scenario("case", MAP_GENERATORS[kind](side, side + 2, 0.25, rng), robots, rng)


@pytest.mark.parametrize("model", ["default", "greedy"])
@pytest.mark.parametrize("name", LIVELOCKS)
def test_escape_ends_a_livelock(ascii_scenario, name, model):
    scenario = ascii_scenario(*LIVELOCKS[name])
    (run,) = run_scenarios([scenario], Model.load(model), Settings(), 128)
    assert run.score.solved and run.escape_moves and not find_violations(scenario, run.paths)
    assert not run_scenarios([scenario], Model.load("greedy"), Settings(escape=False), 128)[0].score.solved


@pytest.mark.parametrize(
    "options",
    [{}, {"prior_map": False}, {"delayed_hops": True}, {"r_comm": 3.0}, {"r_comm": 8.0}, {"seed": 5}],
)
def test_every_kind_of_map_is_solved_legally_and_stacking_changes_nothing(options):
    model, settings = Model.load("default"), Settings(**options)
    scenarios = [draw(kind, 13 + 2 * seed, 16, seed) for seed, kind in enumerate(MAP_GENERATORS)]
    for run in run_scenarios(scenarios, model, settings):
        assert run.score.solved and not find_violations(run.scenario, run.paths)
        assert np.array_equal(run.paths, run_scenarios([run.scenario], model, settings)[0].paths)


def test_the_network_halves_the_waste_of_shield_and_escape_alone():
    cases = [draw("random", 19, 32, seed) for seed in range(8)]
    budgets = {"seed": 0, "search_budget": 100_000, "refine_budget": 20_000}
    best = sum(score_paths(plan_paths(c.blocked, c.starts, c.goals, **budgets), c.goals).cost for c in cases)
    ours, greedy = (
        sum(run.score.cost for run in run_scenarios(cases, Model.load(name), Settings())) - best
        for name in ("default", "greedy")
    )
    assert ours < greedy / 2


@pytest.mark.parametrize(
    ("shield", "in_a_row", "revising"), [("pibt", 4, 0), ("pibt", 5, 5), ("simple", 5, 0)]
)
def test_only_robots_in_a_pack_revise_their_rankings(shield, in_a_row, revising):
    cells = np.array([(1, col) for col in range(in_a_row)] + [(3, 1), (3, 2)], np.int32)
    blocked, ids = np.zeros((6, 9), bool), np.arange(len(cells), dtype=np.int32)
    maps = np.stack([blocked] * len(ids))
    planner = Planner(Model.load("default"), Settings(shield=shield), ids=ids, goals=cells + 2, maps=maps)
    rounds = planner.decide(0, cells, sense(blocked, cells, cells, planner.fov))
    sent, links = [next(rounds)], link_neighbours(cells, cells, planner.r_comm)
    with suppress(StopIteration):
        while True:
            sent.append(rounds.send(Inbox(ids, cells, sent[-1], links)))
    first, *revisions = sent[[round_.name for round_ in planner.rounds].index("ranking") :]
    assert [not is_last_ranking(record.tobytes()) for record in first] == list(ids < revising)
    assert bool(revisions) == bool(revising)
    assert all(np.array_equal(records[revising:], first[revising:]) for records in revisions)


def test_whatever_is_heard_a_robot_proposes_a_free_cell():
    rng, case = np.random.default_rng(0), draw("maze", 9, 20, 0)
    planner = Planner(
        Model.load("default"), Settings(), ids=[0], goals=case.goals[:1], maps=case.blocked[None]
    )
    for step in range(300):
        cells = np.roll(case.starts, step // 20, axis=0)
        rounds = planner.decide(step, cells[:1], sense(case.blocked, cells, cells[:1], planner.fov))
        records = next(rounds)
        with pytest.raises(StopIteration) as decided:
            for round_ in planner.rounds:
                assert records.shape == (1, round_.size)
                noise = rng.integers(rng.choice([2, 12, 256]), size=(19, round_.size), dtype=np.uint8)
                if round_.name == "beacon":
                    noise[:, [1, 3]] *= step % 3 == 0  # goals on the map
                    noise[:, -2:] = 0  # no rival leaders
                records = rounds.send(
                    Inbox.for_robot(cells[0], planner.r_comm, np.arange(1, 20), cells[1:], noise)
                )
        target = cells[0] + MOVES[decided.value.value.moves[0]]
        assert (target >= 0).all() and not case.blocked[tuple(target)]
