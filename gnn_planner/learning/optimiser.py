"""Adam, or Muon (Jordan et al. 2024) for the hidden matrices with Adam for the rest."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from gnn_planner.learning.recipe import Recipe

_WARM_UP = 0.01  # of the run
_MOMENTUM = 0.95


class _Muon(torch.optim.Optimizer):
    """torch's own Muon works in bfloat16, which is many times slower on most CPUs."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            momentum.lerp_(weights.grad, 1 - _MOMENTUM)
            update = _orthogonalise(weights.grad.lerp(momentum, _MOMENTUM).flatten(1))
            weights.mul_(1 - group["lr"] * group["weight_decay"])
            # Scaled to the size of an Adam update, so that one learning rate serves both.
            weights.sub_(
                update.reshape(weights.shape), alpha=group["lr"] * 0.2 * math.sqrt(max(update.shape))
            )


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations that bring every singular value near one."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


def build_optimisers(network: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    if recipe.optimiser == "adam":
        return [torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay, fused=True)]
    layers = (module for module in network.modules() if isinstance(module, nn.Linear | nn.Conv2d))
    hidden = [layer.weight for layer in layers if len(layer.weight) > 5]
    others = [weights for weights in network.parameters() if not any(weights is matrix for matrix in hidden)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True)
    return [adam, _Muon(hidden, recipe.weight_decay)]


def learning_rate(recipe: Recipe, done: float) -> float:
    """A short warm-up, then cosine decay. `done` runs from 0 to 1."""
    return recipe.learning_rate * min(0.05 + done / _WARM_UP, 1) * (1 + math.cos(math.pi * min(done, 1))) / 2
