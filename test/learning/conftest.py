import pytest
import torch
import yaml
from click.testing import CliRunner
from torch import nn

from gnn_planner.cli.main import main
from gnn_planner.learning.export import build_network
from gnn_planner.learning.recipe import NetworkRecipe
from gnn_planner.planner.model import observation_size

TINY = {
    "network": {"taps": 2, "channels": [4], "features": 16, "message_bytes": 8},
    "mix": [{"side": 8, "robots": 4}],
    "rounds": 1,
    "cases": 6,
    "samples": 256,
    "batch": 64,
    "validation_cases": 2,
}


@pytest.fixture
def lively_network():
    """Builds an untrained network whose features are large enough to survive rounding to int8."""

    def build(**settings):
        torch.set_num_threads(1)
        torch.manual_seed(0)
        network = build_network(NetworkRecipe(**{"channels": (8, 8, 8, 8), "features": 32, **settings}))
        for module in network.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=module.in_features**-0.5)
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 1.0
                nn.init.normal_(module.bias, std=0.1)
        size = observation_size(network.observation, network.recipe.fov)
        network.encode((torch.rand(64, size) < 0.1).to(torch.int8))  # sets batch normalisation's statistics
        return network.eval().requires_grad_(False)

    return build


@pytest.fixture
def recipe_file(tmp_path):
    """Writes a tiny recipe with these keys changed. None leaves a key out."""

    def write(**changes):
        path = tmp_path / "recipe.yaml"
        path.write_text(yaml.safe_dump({k: v for k, v in {**TINY, **changes}.items() if v is not None}))
        return path

    return write


@pytest.fixture
def run_train():
    def run(recipe, out, jobs=1):
        arguments = ["train", str(recipe), "--out", str(out), "--jobs", str(jobs)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run
