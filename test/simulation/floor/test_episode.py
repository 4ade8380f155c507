import numpy as np
import pytest

from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.floor.episode import run_episode
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.simulation.floor.setup import Setup, uniform_setup
from gnn_planner.simulation.floor.simulation import Simulation
from gnn_planner.simulation.floor.suites import SUITES, draw_setup
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import Scenario, draw_scenario
from gnn_planner.world.validator import find_violations


def run(setup, **settings):
    return run_episode(setup, Model.load("default"), Settings(**settings))


def paper_case(seed):
    rng = np.random.default_rng(seed)
    return draw_scenario("paper", random_map(20, 20, 0.1, rng), 10, rng)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_has_no_contact_and_busy_robots_get_home(suite, seed):
    setup = draw_setup(suite, seed)
    episode = run(setup)
    assert episode.contacts == [] and episode.longest_stall < 15
    assert episode.solved or suite != "busy", episode.statuses
    assert find_violations(setup.scenario, episode.paths) == []


def test_a_seed_replays_exactly():
    first, second = (run(draw_setup("seeing", 9)) for _ in range(2))
    assert first.counters == second.counters
    assert np.array_equal(first.trails, second.trails) and np.array_equal(first.paths, second.paths)


def test_with_neither_radio_nor_sight_robots_do_collide():
    swap = Scenario("swap", np.zeros((1, 6), bool), [(0, 0), (0, 5)], [(0, 5), (0, 0)])
    assert run(uniform_setup(swap, Faults(loss=1, blind=True), seconds=30)).contacts


def test_a_frozen_robots_base_drives_on_until_the_watchdog_stops_it():
    lane = Scenario("lane", np.zeros((1, 8), bool), [(0, 0)], [(0, 7)])
    simulation = Simulation(Setup(lane), Model.load("default"), Settings())
    commands = simulation.floor.commands
    assert simulation.run(10, until=lambda: commands[0, 0] > 0.15)
    simulation.outages.freeze(0, 2.0)
    assert not simulation.run(0.2, until=lambda: not commands.any())
    assert simulation.run(0.1, until=lambda: not commands.any())
    assert simulation.finish(60)


@pytest.mark.parametrize("options", [{}, {"delayed_hops": True}, {"prior_map": False}])
def test_loss_delay_and_a_death_leave_legal_paths_home(options):
    scenario = paper_case(1)
    episode = run(uniform_setup(scenario, Faults(loss=0.3, delay=0.2, crashes=1), seconds=150), **options)
    assert (episode.contacts, episode.dead.sum(), episode.solved) == ([], 1, True)
    assert find_violations(scenario, episode.paths) == []
    assert (episode.paths[-1] == scenario.goals)[episode.home].all()


@pytest.mark.parametrize("faults", [Faults(delay=0.02), Faults(loss=0.3, delay=0.2)])
def test_a_pack_revises_its_rankings_and_gets_home(faults):
    rng = np.random.default_rng(0)
    scenario = draw_scenario("pack", random_map(6, 6, 0.1, rng), 14, rng)
    episode = run(uniform_setup(scenario, faults, seconds=150))
    assert (episode.contacts, episode.solved) == ([], True)
    assert episode.counters["revisions"] and bool(episode.counters["late_features"]) == bool(faults.loss)
    assert find_violations(scenario, episode.paths) == []


def test_a_robot_sends_under_4_kb_a_second():
    episode = run(uniform_setup(paper_case(2), Faults()))
    assert 0 < episode.counters["bytes_sent"] < 4000 * 10 * episode.seconds


def test_robots_far_apart_receive_nothing_of_each_other():
    scenario = Scenario("far", np.zeros((4, 80), bool), [(0, 0), (0, 79)], [(3, 3), (3, 76)])
    episode = run(uniform_setup(scenario, Faults()))
    assert episode.solved and episode.counters["bytes_received"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", [144, 192])  # a path of a few tangled centimetres, and a ring of robots
def test_robots_that_have_stood_for_long_start_afresh(seed):
    assert run(draw_setup("busy", seed)).solved
