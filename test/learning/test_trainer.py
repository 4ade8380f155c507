import fcntl
import shutil

import numpy as np
import pytest
import torch

from gnn_planner.decision.settings import Settings
from gnn_planner.formats.movingai import read_map
from gnn_planner.learning.episodes import load_episodes
from gnn_planner.learning.export import build_network, load_weights
from gnn_planner.learning.recipe import read_recipe
from gnn_planner.policy.model import Model
from gnn_planner.resources import share_path
from gnn_planner.simulation.batch import run_scenarios
from gnn_planner.world.validator import find_violations


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", ["default", "paper"])
@pytest.mark.parametrize(
    ("settings", "hops"),
    [
        ({"taps": 1, "graph_layers": 2, "fov": 5, "r_comm": 2, "channels": [4] * 6}, 0),
        ({"taps": 3, "graph_layers": 2, "fov": 13, "r_comm": 7.5, "channels": [4, 6]}, 4),
    ],
)
def test_network_settings_train_and_run(kind, settings, hops, recipe_file, run_train, tmp_path):
    recipe = recipe_file(network={"kind": kind, "features": 16, **settings}, bad_radio=0.5)
    assert run_train(recipe, tmp_path / "out").exit_code == 0
    model = Model.load(tmp_path / "out")
    manifest = model.manifest
    assert (manifest.hops, manifest.fov, manifest.r_comm) == (hops, settings["fov"], settings["r_comm"])
    case = load_episodes(tmp_path / "out/training/validation-000.npz")[0].scenario()
    (run,) = run_scenarios([case], model, Settings(), 20)
    assert run.score.moves > 0
    assert not find_violations(case, run.paths)


@pytest.mark.parametrize("solver", ["cbs", "ecbs"])
def test_it_learns_and_the_online_expert_takes_over_failures(solver, recipe_file, run_train, tmp_path):
    recipe = recipe_file(
        network={"kind": "paper", "taps": 1, "channels": [8], "features": 16},
        expert={"solver": solver},
        relabel={"pick": "failures", "rollouts": 8},
        rounds=2,
        samples=1500,
        learning_rate=0.01,
    )
    result = run_train(recipe, tmp_path / "out")
    assert "round 2/2" in result.output
    work = tmp_path / "out/training"
    first, second = np.genfromtxt(work / "curves.csv", delimiter=",", names=True)
    assert second["loss"] < first["loss"]
    assert (work / "curves.png").read_bytes().startswith(b"\x89PNG")
    episodes = load_episodes(work / "round1-relabels-000.npz")
    assert episodes
    for episode in episodes:
        assert not find_violations(episode.scenario(), episode.paths)
        assert (episode.paths[episode.expert_from] != episode.goals).any()
        assert episode.expert_from > 0
        assert (episode.paths[-1] == episode.goals).all()


@pytest.mark.parametrize("name", ["default", "paper"])
def test_fine_tuning_starts_from_a_shipped_model_on_the_users_map(name, recipe_file, run_train, tmp_path):
    own_map = shutil.copy(share_path("config", "demo", "demo.map"), tmp_path / "my hall.map")
    recipe = recipe_file(
        network=None, start_from=name, mix=[{"maps": "my hall.map"}], cases=2, learning_rate=1e-4
    )
    assert run_train(recipe, tmp_path / name).exit_code == 0
    for episode in load_episodes(tmp_path / name / "training/round1-labels-000.npz"):
        assert (episode.blocked == read_map(own_map)).all()
    vectors = []
    for folder in (share_path("models", name), tmp_path / name):
        load_weights(network := build_network(read_recipe(recipe).network), folder)
        vectors.append(torch.nn.utils.parameters_to_vector(network.parameters()))
    assert 0 < (vectors[0] - vectors[1]).abs().max() < 0.005


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("out/manifest.json", "never overwritten"),
        ("out/notes.txt", "holds other files"),
        ("out/training/curves.csv", "holds other files"),
        ("out", "cannot be written"),
    ],
)
def test_it_leaves_other_files_alone(file, cause, recipe_file, run_train, tmp_path):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("mine")
    recipe = recipe_file()
    before = contents(tmp_path)
    result = run_train(recipe, tmp_path / "out")
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert cause in result.output
    assert contents(tmp_path) == before


def test_a_folder_takes_one_run_and_one_recipe(recipe_file, run_train, tmp_path):
    out = tmp_path / "out"
    run_train(recipe_file(), out)
    manifest = (out / "manifest.json").read_bytes()
    (out / "manifest.json").unlink()  # as if killed during export
    assert "differs in seed, rounds" in run_train(recipe_file(seed=1, rounds=2), out).output
    with (out / "training/process0.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run" in run_train(recipe_file(), out).output
    assert "Resuming after 256 samples" in run_train(recipe_file(), out).output
    assert (out / "manifest.json").read_bytes() == manifest
