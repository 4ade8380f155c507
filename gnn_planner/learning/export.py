"""Between torch networks and model folders."""

import copy
import io
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from gnn_planner.errors import InputError
from gnn_planner.formats.text import write_bytes, writing
from gnn_planner.learning.default_network import DefaultNetwork
from gnn_planner.learning.network import StagedNetwork
from gnn_planner.learning.paper_network import PaperNetwork
from gnn_planner.learning.recipe import NetworkRecipe
from gnn_planner.planner.features import NOBODY
from gnn_planner.planner.manifest import FILE_NAME, Manifest, digest_of
from gnn_planner.planner.model import LAST_OUTPUTS, OUTPUTS, Model, observation_size

_PREFIX = "network."
_CHECKED_ROWS = 37


class ExportError(RuntimeError):
    """ONNX Runtime does not reproduce the network."""


def build_network(recipe: NetworkRecipe) -> StagedNetwork:
    return PaperNetwork(recipe) if recipe.kind == "paper" else DefaultNetwork(recipe)


def export_model(network: StagedNetwork, recipe: dict[str, Any], folder: Path) -> None:
    """Check each stage against torch, and for the same bits alone as in a batch; then write the folder."""
    network = copy.deepcopy(network).cpu().eval()
    stages = [_Stage(network, index) for index in range(network.hops + 1)]
    inputs = _example_inputs(stages)
    files = [_to_onnx(stage, example) for stage, example in zip(stages, inputs, strict=True)]
    manifest = Manifest(
        observation=network.observation,
        fov=network.recipe.fov,
        r_comm=network.recipe.r_comm,
        taps=network.recipe.taps,
        hops=network.hops,
        message_bytes=network.message_bytes,
        neighbours=network.recipe.neighbours,
        temperature=network.recipe.temperature,
        digest=digest_of(files),
        recipe=recipe,
    )
    model = Model(manifest, files)
    for stage, example in zip(stages, inputs, strict=True):
        _check_stage(model, stage, example)
    with writing(folder), tempfile.TemporaryDirectory() as scratch:
        folder.mkdir(parents=True, exist_ok=True)
        manifest.write(Path(scratch))
        files.append((Path(scratch) / FILE_NAME).read_bytes())
    # The manifest goes last: a folder that has one is a whole model.
    for name, content in zip([*manifest.stage_files, FILE_NAME], files, strict=True):
        write_bytes(folder / name, content)


def load_weights(network: StagedNetwork, folder: Path) -> None:
    """The ONNX stages keep torch's names for the weights, so a model folder needs no second copy."""
    weights: dict[str, Tensor] = {}
    for name in Model.load(folder).manifest.stage_files:
        graph = onnx.load_from_string((folder / name).read_bytes()).graph
        stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        for node in graph.node:
            if node.op_type == "Identity" and node.input[0] in stored:  # equal weights are stored once
                stored[node.output[0]] = stored[node.input[0]]
        weights |= {key.removeprefix(_PREFIX): torch.tensor(array) for key, array in stored.items()}
    missing = network.load_state_dict(weights, strict=False).missing_keys
    if missing := [name for name in missing if not name.endswith("num_batches_tracked")]:
        raise InputError(folder, f"the model cannot be fine-tuned: it has no weights named {missing[0]}")


class _Stage(nn.Module):
    """Stage 0 encodes; stage k is hop k."""

    def __init__(self, network: StagedNetwork, index: int) -> None:
        super().__init__()
        self.network, self.index = network, index
        self.input_names = ["state", "messages", "offsets"] if index else ["observation"]
        self.output_names = LAST_OUTPUTS if index == network.hops else OUTPUTS
        self.eval()

    def forward(self, first: Tensor, *heard: Tensor) -> tuple[Tensor, ...]:
        network = self.network
        state = (
            network.hop(self.index - 1, first, heard[0].float(), heard[1]) if heard else network.encode(first)
        )
        if self.index == network.hops:
            return (network.act(state),)
        return state, network.message(self.index, state).to(torch.int8)


@torch.no_grad()
def _example_inputs(stages: list[_Stage]) -> list[tuple[Tensor, ...]]:
    network, random = stages[0].network, torch.Generator().manual_seed(0)
    size, slots = observation_size(network.observation, network.recipe.fov), network.recipe.neighbours
    inputs: list[tuple[Tensor, ...]] = [
        (torch.randint(2, (_CHECKED_ROWS, size), generator=random).to(torch.int8),)
    ]
    for stage in stages[:-1]:
        state, message = stage(*inputs[-1])
        senders = torch.randint(_CHECKED_ROWS, (_CHECKED_ROWS, slots), generator=random)
        inputs.append(
            (state, message[senders], torch.randint(NOBODY + 1, senders.shape, generator=random).int())
        )
    return inputs


def _to_onnx(stage: _Stage, example: tuple[Tensor, ...]) -> bytes:
    file: Any = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # this exporter is deprecated, but far quicker than its successor
        torch.onnx.export(
            stage,
            example,
            file,
            dynamo=False,
            opset_version=17,
            do_constant_folding=False,  # keeps the weights' names; ONNX Runtime folds on loading
            input_names=stage.input_names,
            output_names=stage.output_names,
            dynamic_axes={name: {0: "robots"} for name in stage.input_names + stage.output_names},
        )
    return file.getvalue()


@torch.no_grad()
def _check_stage(model: Model, stage: _Stage, example: tuple[Tensor, ...]) -> None:
    def run(rows: slice) -> list[np.ndarray]:
        arrays = [tensor[rows].numpy() for tensor in example]
        return model.hop(stage.index - 1, *arrays) if stage.index else model.encode(*arrays)

    alone = [run(slice(row, row + 1)) for row in range(_CHECKED_ROWS)]
    for output, (together, expected) in enumerate(zip(run(slice(None)), stage(*example), strict=True)):
        name = f"{stage.output_names[output]} of stage {stage.index}"
        # A feature halfway between two int8 values may round either way.
        tolerance = 1 if together.dtype == np.int8 else 1e-4 * (1 + float(expected.abs().max()))
        if not np.allclose(together, expected.float(), rtol=0, atol=tolerance):
            raise ExportError(f"ONNX Runtime and torch disagree on {name}")
        if not np.array_equal(together, np.concatenate([outputs[output] for outputs in alone])):
            raise ExportError(f"{name} depends on the batch size, so robots would not match `eval`")
