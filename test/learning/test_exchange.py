"""Robots that each run the ONNX stages and talk to their neighbours compute the network that was trained."""

import numpy as np
import pytest
import torch

from gnn_planner.learning.episodes import Episode
from gnn_planner.learning.export import export_model
from gnn_planner.learning.recipe import Recipe
from gnn_planner.learning.replay import make_batches
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import Scenario, draw_scenario
from gnn_planner.world.sensing import sense


class Tapped:
    """One robot's view of a model. It keeps the last output, and can feed the encoder something else."""

    def __init__(self, model, scramble):
        self.manifest, self._model, self._scramble = model.manifest, model, scramble

    def encode(self, observations):
        if self._scramble:
            observations = np.random.default_rng(0).integers(17, size=observations.shape, dtype=np.int8)
        self.outputs = self._model.encode(observations)
        return self.outputs

    def hop(self, *inputs):
        self.outputs = self._model.hop(*inputs)
        return self.outputs


def scores_robot_by_robot(model, scenario, scrambled=None):
    ids, cells, r_comm = np.arange(scenario.robots), scenario.starts, model.manifest.r_comm
    scans = sense(scenario.blocked, cells, cells, model.manifest.fov)
    models = [Tapped(model, robot == scrambled) for robot in ids]
    planners = [
        Planner(
            own, Settings(escape=False), ids=ids[[i]], goals=scenario.goals[[i]], maps=scenario.blocked[None]
        )
        for i, own in enumerate(models)
    ]
    turns = [planner.decide(0, cells[[i]], scans[[i]]) for i, planner in enumerate(planners)]
    records = np.concatenate([next(turn) for turn in turns])
    for _ in range(1 + model.manifest.hops):
        heard = [
            np.flatnonzero((np.linalg.norm(cells - cells[i], axis=1) <= r_comm) & (ids != i)) for i in ids
        ]
        inboxes = [Inbox.for_robot(cells[i], r_comm, n, cells[n], records[n]) for i, n in enumerate(heard)]
        records = np.concatenate([turn.send(inbox) for turn, inbox in zip(turns, inboxes, strict=True)])
    return np.concatenate([own.outputs[0] for own in models])


def exported(network, folder):
    export_model(network, {}, folder)
    return Model.load(folder)


@pytest.mark.parametrize("kind", ["default", "paper"])
@pytest.mark.parametrize("settings", [{}, {"taps": 2, "graph_layers": 2, "fov": 7, "r_comm": 3.5}])
def test_the_exchange_equals_the_whole_graph_network(kind, settings, lively_network, tmp_path):
    network = lively_network(kind=kind, **settings)
    model = exported(network, tmp_path)
    rng = np.random.default_rng(1)
    for robots in (1, 6, 40):
        drawn = draw_scenario("case", random_map(16, 16, 0.15, rng), robots, rng)
        away = (drawn.starts != drawn.goals).any(axis=1)
        scenario = Scenario("case", drawn.blocked, drawn.starts[away], drawn.goals[away])
        step = Episode(scenario.blocked, scenario.closed, scenario.goals, np.stack([scenario.starts] * 2), 0)
        (batch,) = make_batches([step], Recipe(network=network.recipe), 1000, rng)
        observations, senders, offsets = map(torch.from_numpy, batch[:3])
        whole = network(observations, senders, offsets).numpy()

        errors = abs(scores_robot_by_robot(model, scenario) - whole).max(axis=1)
        # A feature halfway between two int8 values may round either way, and sway a few robots slightly.
        assert np.median(errors) < 1e-4
        assert errors.max() < 0.05
    deaf = network(observations, torch.full_like(senders, -1), offsets).numpy()
    assert np.median(abs(deaf - whole).max(axis=1)) > 0.05


@pytest.mark.parametrize("kind", ["default", "paper"])
@pytest.mark.parametrize("taps", [1, 2, 3])
def test_features_travel_k_minus_one_hops_and_no_further(kind, taps, lively_network, tmp_path):
    model = exported(lively_network(kind=kind, taps=taps), tmp_path)
    starts = np.array([(0, 4 * robot) for robot in range(7)])  # each hears only the next in line
    line = Scenario("line", np.zeros((4, 25), bool), starts, starts + np.array([3, 0]))
    before = scores_robot_by_robot(model, line)
    for scrambled in (0, 3):
        changed = (scores_robot_by_robot(model, line, scrambled) != before).any(axis=1)
        assert changed.tolist() == [abs(robot - scrambled) < taps for robot in range(7)]
