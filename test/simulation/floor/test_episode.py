import numpy as np
import pytest

from gnn_planner.errors import InputError
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.floor.episode import run_with_faults
from gnn_planner.simulation.floor.faults import Faults, draw_episode
from gnn_planner.traffic.claims import Claims
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import Scenario, draw_scenario
from gnn_planner.world.validator import find_violations


def run_episode(seed, model="default"):
    scenario, faults = draw_episode(seed)
    return run_with_faults(scenario, Model.load(model), Settings(), faults, 100)


def paper_case(seed):
    rng = np.random.default_rng(seed)
    return draw_scenario("paper", random_map(20, 20, 0.1, rng), 10, rng)


@pytest.mark.parametrize("seed", range(12))
def test_every_fault_at_once_gives_no_collision_and_the_fleet_recovers(seed):
    run = run_episode(seed)
    assert run.collisions == 0
    assert run.solved or run.dead.any()


def test_a_seed_replays_exactly():
    first, second = run_episode(9), run_episode(9)
    assert (first.seconds, first.counters) == (second.seconds, second.counters)
    assert np.array_equal(first.paths, second.paths)


def test_the_episodes_are_harsh_enough_to_need_the_grants(monkeypatch):
    monkeypatch.setattr(Claims, "ungranted", lambda self, now, lasting=0.0: ())
    assert any(run_episode(seed, "greedy").collisions for seed in range(40))


@pytest.mark.parametrize("options", [{}, {"delayed_hops": True}, {"prior_map": False}])
def test_loss_delay_and_a_death_leave_legal_paths_home(options):
    scenario = paper_case(1)
    faults = Faults(loss=0.3, delay=0.2, crashes=1)
    run = run_with_faults(scenario, Model.load("default"), Settings(**options), faults, 100)
    assert (run.collisions, run.dead.sum(), run.home.sum()) == (0, 1, 9)
    assert run.counters["late_features"] > 0
    assert find_violations(scenario, run.paths) == []
    assert np.array_equal((run.paths[-1] == scenario.goals).all(axis=1), run.home)


def test_a_robot_sends_at_most_512_bytes_a_step_on_a_perfect_radio():
    counters = run_with_faults(paper_case(2), Model.load("default"), Settings(), Faults()).counters
    assert 0 < counters["bytes_under_way"] <= 512 * counters["steps_under_way"]


def test_robots_far_apart_receive_nothing_of_each_other():
    scenario = Scenario("far", np.zeros((4, 80), bool), [(0, 0), (0, 79)], [(3, 3), (3, 76)])
    run = run_with_faults(scenario, Model.load("greedy"), Settings(), Faults())
    assert run.solved
    assert run.counters["bytes_received"] == 0


@pytest.mark.parametrize("options", [{"loss": 1.5}, {"delay": np.nan}, {"crashes": 11}, {"pauses": 1}])
def test_impossible_faults_are_refused(options):
    with pytest.raises(InputError):
        run_with_faults(paper_case(0), Model.load("greedy"), Settings(), Faults(**options))
