import numpy as np
import pytest

from gnn_planner.learning.episodes import Episode
from gnn_planner.learning.mending import mend_lifelong_run, mend_run
from gnn_planner.learning.recipe import Recipe
from gnn_planner.learning.replay import make_batches
from gnn_planner.learning.validation import validate
from gnn_planner.planner.model import Model
from gnn_planner.search.anytime import plan_paths
from gnn_planner.world.layout import Layout
from gnn_planner.world.maps import random_map
from gnn_planner.world.metrics import score_paths
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.sensing import FREE, ROBOT, UNSEEN, WALL, occlude
from gnn_planner.world.thin_walls import draw_closed_moves
from gnn_planner.world.validator import find_violations


def crowd(seed, robots):
    rng = np.random.default_rng(seed)
    blocked = random_map(10, 11, 0.2, rng)
    layout = Layout.plain(blocked, closed=draw_closed_moves(blocked, 0.05, 0.05, rng))
    return draw_scenario("case", layout, robots, rng)


def solved(case):
    budgets = {"search_budget": 10**6, "refine_budget": 10**4}
    paths = plan_paths(case.blocked, case.starts, case.goals, closed=case.closed, seed=0, **budgets)
    return Episode(case.blocked, case.closed, case.goals, paths, 0)


def goals_reached(episode):
    goals, robots = np.concatenate([episode.goals[None], episode.later_goals]), np.arange(len(episode.goals))
    reached = np.zeros_like(robots)
    for cells in episode.paths[1:]:
        reached += (cells == goals[reached, robots]).all(axis=1)
    return reached.sum()


@pytest.mark.parametrize("seed", range(3))
def test_a_mended_lifelong_run_is_legal_and_reaches_more_goals(seed):
    case, model = crowd(seed, 24), Model.load("greedy")
    plain, mended = (
        mend_lifelong_run(model, case, 60, effort, np.random.default_rng(0)) for effort in (0, 1)
    )
    assert len(mended.paths) == 61 and not find_violations(case, mended.paths)
    assert goals_reached(mended) > goals_reached(plain)


@pytest.mark.parametrize("seed", range(3))
def test_a_mended_run_is_legal_and_cheaper(seed):
    case, model = crowd(seed, 24), Model.load("greedy")
    plain, mended = (mend_run(model, case, budget, np.random.default_rng(0)) for budget in (0, 20_000))
    assert not find_violations(case, mended.paths) and (mended.paths[-1] == case.goals).all()
    assert score_paths(mended.paths, case.goals).cost < 0.9 * score_paths(plain.paths, case.goals).cost


def test_lifelong_robots_are_replayed_with_their_later_goals():
    episode = mend_lifelong_run(Model.load("greedy"), crowd(0, 3), 60, 1, np.random.default_rng(0))
    (batch,) = make_batches([episode.transformed(5)], Recipe(), 1000, np.random.default_rng(0))
    gains = batch.observations[:, -39:-5:7][np.arange(len(batch.moves)), batch.moves]
    assert len(gains) > 170 and (gains > 0).mean() > 0.9


def test_validation_gives_a_cost_where_no_case_is_solved():
    episodes = [solved(crowd(seed, 44)) for seed in range(3)]
    greedy, network = (validate(Model.load(name), episodes) for name in ("greedy", "default"))
    assert greedy.solved == 0 and 0 < greedy.home < network.home <= 100
    assert 0 < network.excess < greedy.excess


def test_walls_hide_cells_but_not_robots():
    scans = np.full((2, 7, 7), FREE, np.uint8)
    scans[:, 3, 4], scans[:, 3, 3], scans[:, 3, 6] = WALL, ROBOT, ROBOT
    occlude(scans, np.array([1]))
    assert scans[1, 3].tolist() == [FREE, FREE, FREE, ROBOT, WALL, UNSEEN, ROBOT]
    assert UNSEEN not in scans[0] and UNSEEN not in scans[1, :, :4]


def test_an_occluded_episode_is_replayed_with_fewer_walls_known():
    episode = solved(crowd(0, 6))
    seen, hidden = (
        next(make_batches([episode], Recipe(occlusion=share), 1000, np.random.default_rng(0))).observations
        for share in (0.0, 1.0)
    )
    assert (
        0
        < np.count_nonzero(hidden[:, :-40:10]) / len(hidden)
        < np.count_nonzero(seen[:, :-40:10]) / len(seen)
    )
