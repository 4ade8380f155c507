import pytest
import torch

from gnn_planner.learning.default_network import DefaultNetwork
from gnn_planner.learning.export import ExportError, build_network, export_model, load_weights
from gnn_planner.learning.recipe import NetworkRecipe

SMALL = NetworkRecipe(taps=2, channels=(4,), features=16)


class ExportsSomethingElse(DefaultNetwork):
    def act(self, state):
        return super().act(state) + 0.01 * torch.jit.is_tracing()


class PeeksAtOtherRobots(DefaultNetwork):
    def act(self, state):
        return super().act(state + 1e-4 * state.mean(dim=0))


@pytest.mark.parametrize(
    ("network", "cause"), [(ExportsSomethingElse, "disagree on scores"), (PeeksAtOtherRobots, "batch size")]
)
def test_a_stage_that_fails_its_check_leaves_no_model(network, cause, tmp_path):
    torch.manual_seed(0)
    with pytest.raises(ExportError, match=cause):
        export_model(network(SMALL), {}, tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("kind", ["default", "paper"])
def test_weights_come_back_from_a_model_folder(kind, lively_network, tmp_path):
    network = lively_network(kind=kind)  # with weights that are equal, which the exporter stores once
    export_model(network, {}, tmp_path)
    loaded = build_network(network.recipe)
    load_weights(loaded, tmp_path)
    for name, weights in network.state_dict().items():
        assert name.endswith("num_batches_tracked") or torch.equal(loaded.state_dict()[name], weights), name
