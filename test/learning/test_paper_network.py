import numpy as np
import pytest
import torch
from torch import nn

from gnn_planner.learning.paper_network import PaperNetwork
from gnn_planner.learning.recipe import read_recipe
from gnn_planner.planner.features import NOBODY
from gnn_planner.resources import share_path


@pytest.mark.parametrize(("taps", "layers"), [(1, 1), (1, 2), (2, 1), (3, 1), (3, 2), (4, 1)])
def test_a_graph_layer_is_the_graph_filter(taps, layers, lively_network):
    network = lively_network(kind="paper", taps=taps, graph_layers=layers)
    cells = np.random.default_rng(taps).uniform(0, 20, (14, 2))
    adjacency = torch.tensor(np.linalg.norm(cells[:, None] - cells, axis=-1) <= 5).fill_diagonal_(False)
    shift = adjacency / adjacency.sum(dim=1, keepdim=True).clamp(min=1)
    images = (torch.rand(14, 3, 11, 11) < 0.1).to(torch.int8)

    features = network.cnn(images.float())
    for layer in range(layers):
        filters = network.taps[layer * taps : (layer + 1) * taps]
        terms = [torch.matrix_power(shift, k) @ features @ tap.weight.T for k, tap in enumerate(filters)]
        features = (sum(terms) + filters[0].bias).relu()
    expected = network.scores(features)

    graph = images.flatten(1), torch.where(adjacency, torch.arange(14), -1), torch.where(adjacency, 0, NOBODY)
    assert torch.allclose(network(*graph), expected, atol=0.1)  # as the radio rounds features
    network.message = lambda hop, state: 16 * network.speak(hop, state)
    assert torch.allclose(network(*graph), expected, atol=1e-5)


def test_the_shipped_recipe_builds_the_published_cnn():
    network = PaperNetwork(read_recipe(share_path("config", "train", "paper.yaml")).network)
    convolutions = [layer for layer in network.cnn if isinstance(layer, nn.Conv2d)]
    norms = [layer for layer in network.cnn if isinstance(layer, nn.BatchNorm2d)]
    assert [layer.out_channels for layer in convolutions] == [32, 32, 64, 64, 128]
    assert [tuple(tap.weight.shape) for tap in network.taps] == [(128, 128)] * 3

    images = plain = torch.rand(6, 3, 11, 11)
    for block, (convolution, norm) in enumerate(zip(convolutions, norms, strict=True)):
        plain = norm(nn.functional.conv2d(plain, convolution.weight, padding=1)).relu()
        plain = plain if block % 2 else nn.functional.max_pool2d(plain, 2)
    assert torch.allclose(network.cnn(images), network.cnn[-2](plain.flatten(1)).relu(), atol=1e-4)


def test_six_blocks_train_on_a_lone_robot(lively_network):
    network = lively_network(kind="paper", channels=(4,) * 6).train()
    nobody = torch.full((1, 8), -1), torch.full((1, 8), NOBODY)
    assert network(torch.ones(1, 363, dtype=torch.int8), *nobody).isfinite().all()
