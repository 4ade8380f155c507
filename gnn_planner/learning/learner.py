"""A network with its optimisers: gradient steps and checkpoints."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from gnn_planner.learning.cluster import Cluster
from gnn_planner.learning.export import build_network
from gnn_planner.learning.optimiser import build_optimisers, learning_rate
from gnn_planner.learning.recipe import Recipe
from gnn_planner.learning.replay import Batch
from gnn_planner.learning.storage import load_arrays, save_arrays

CHECKPOINT_VERSION = 1


class Learner:
    def __init__(self, recipe: Recipe, cluster: Cluster) -> None:
        self._recipe, self._cluster = recipe, cluster
        torch.manual_seed(recipe.seed)
        torch.set_flush_denormal(True)  # sure predictions give tiny gradients, on which a CPU is very slow
        self.network = build_network(recipe.network).to(cluster.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimisers = build_optimisers(self.network, recipe)

    def step(self, batch: Batch, done: float) -> tuple[float, float]:
        """One update. Returns the batch's cross-entropy and accuracy."""
        *inputs, moves = (torch.from_numpy(array).to(self._cluster.device) for array in batch)
        scores = self.network(*inputs)
        loss = torch.nn.functional.cross_entropy(scores, moves)
        self.network.zero_grad()
        loss.backward()
        self._cluster.average(
            [weights.grad for weights in self.network.parameters() if weights.grad is not None]
        )
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate(self._recipe, done)
            optimiser.step()
        return loss.item(), (scores.argmax(dim=1) == moves).float().mean().item()

    def save(self, path: Path, curves: np.ndarray) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{index}/{name}": tensor for name, tensor in state.items()}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        save_arrays(path, CHECKPOINT_VERSION, {**arrays, "curves": curves}, compress=False)

    def load(self, path: Path) -> np.ndarray:
        """Returns the curves saved with it."""
        arrays = load_arrays(path, CHECKPOINT_VERSION)
        weights = self.network.state_dict()
        self.network.load_state_dict({name: torch.from_numpy(arrays[f"network/{name}"]) for name in weights})
        for number, optimiser in enumerate(self._optimisers):
            states: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
            for key, array in arrays.items():
                if key.startswith(f"optimiser{number}/"):
                    _, index, name = key.split("/")
                    # The fused update needs each state laid out in memory as its weights are.
                    like = optimiser.param_groups[0]["params"][int(index)]
                    tensor = torch.from_numpy(array)
                    states[int(index)][name] = torch.empty_like(like).copy_(tensor) if array.ndim else tensor
            optimiser.load_state_dict({**optimiser.state_dict(), "state": states})
        return arrays["curves"]
