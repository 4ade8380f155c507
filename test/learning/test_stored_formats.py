"""Every release must open `version1/`, a tiny run that the first release wrote. Never regenerate it."""

import shutil
from pathlib import Path

import numpy as np

from gnn_planner.learning.cluster import Cluster
from gnn_planner.learning.episodes import load_episodes
from gnn_planner.learning.labelling import Shard, write_shard
from gnn_planner.learning.learner import Learner
from gnn_planner.learning.recipe import read_recipe
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.lockstep import run_scenarios
from gnn_planner.world.validator import find_violations

STORED = Path(__file__).parent / "version1"


def test_its_datasets_hold_legal_plans():
    episodes = load_episodes(STORED / "training/round1-labels-000.npz")
    assert len(episodes) == 40
    for episode in episodes:
        assert not find_violations(episode.scenario(), episode.paths)
        assert (episode.paths[-1] == episode.goals).all()
        assert episode.closed.shape == episode.blocked.shape and not episode.closed.any()


def test_its_recipe_still_draws_the_same_cases(tmp_path):
    stored = load_episodes(STORED / "training/round1-labels-000.npz")
    write_shard(
        read_recipe(STORED / "recipe.yaml"),
        {},
        Shard(tmp_path / "again.npz", (1, 0, 0), len(stored), "greedy"),
    )
    for before, after in zip(stored, load_episodes(tmp_path / "again.npz"), strict=True):
        np.testing.assert_equal((before.blocked, before.goals), (after.blocked, after.goals))


def test_its_model_still_drives_robots_home():
    cases = [episode.scenario() for episode in load_episodes(STORED / "training/validation-000.npz")]
    runs = run_scenarios(cases, Model.load(STORED / "model"), Settings(shield="simple", escape=False), 20)
    assert sum(run.score.home for run in runs) >= 0.7 * sum(case.robots for case in cases)


def test_its_model_can_be_fine_tuned(recipe_file, run_train, tmp_path):
    assert (
        run_train(recipe_file(network=None, start_from=str(STORED / "model")), tmp_path / "out").exit_code
        == 0
    )


def test_its_checkpoint_loads_whole(tmp_path):
    learner, stored = (
        Learner(read_recipe(STORED / "recipe.yaml"), Cluster()),
        STORED / "training/checkpoint.npz",
    )
    learner.save(tmp_path / "again.npz", learner.load(stored))
    with np.load(stored) as before, np.load(tmp_path / "again.npz") as after:
        assert {name: before[name].tobytes() for name in before} == {
            name: after[name].tobytes() for name in after
        }


def test_its_unfinished_run_resumes(run_train, tmp_path):
    shutil.copytree(STORED / "training", tmp_path / "training")
    result = run_train(STORED / "recipe.yaml", tmp_path)
    assert "Resuming after" in result.output
    assert Model.load(tmp_path).manifest.recipe == Model.load(STORED / "model").manifest.recipe
