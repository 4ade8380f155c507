"""The network of Li, Gama, Ribeiro and Prorok (IROS 2020, arXiv 1912.06095).

A graph layer is ReLU(sum_k S^k X A_k), where S averages over a robot's neighbours. Each hop applies S once
more, so the state is the sum so far beside the latest S^k X.
"""

import torch
from torch import Tensor, nn

from gnn_planner.learning.network import MESSAGE_SCALE, StagedNetwork
from gnn_planner.learning.recipe import NetworkRecipe
from gnn_planner.planner.features import NOBODY
from gnn_planner.planner.paper_view import CHANNELS


class PaperNetwork(StagedNetwork):
    observation = "paper"

    def __init__(self, recipe: NetworkRecipe) -> None:
        super().__init__(recipe)
        self.message_bytes = width = recipe.features
        blocks: list[nn.Module] = []
        side, depth = recipe.fov + 2, CHANNELS
        for index, channels in enumerate(recipe.channels):
            convolution = _DenseConv2d if side == 2 else nn.Conv2d
            blocks += [convolution(depth, channels, 3, padding=1, bias=False), nn.BatchNorm2d(channels)]
            if index % 2 == 0 and side > 1:
                blocks.append(nn.MaxPool2d(2))  # it commutes with ReLU, and leaves that less to do
                side //= 2
            blocks.append(nn.ReLU())
            depth = channels
        self.cnn = nn.Sequential(*blocks, nn.Flatten(), nn.Linear(side * side * depth, width), nn.ReLU())
        # A_k of each layer in turn.
        self.taps = nn.ModuleList(
            nn.Linear(width, width, bias=tap == 0)
            for _ in range(recipe.graph_layers)
            for tap in range(recipe.taps)
        )
        self.scores = nn.Linear(width, 5)

    def encode(self, observations: Tensor) -> Tensor:
        if self.training and len(observations) == 1:  # batch normalisation of a 1x1 image needs two rows
            return self.encode(observations.repeat(2, 1))[:1]
        side = self.recipe.fov + 2
        return self._begin_layer(0, self.cnn(observations.reshape(-1, CHANNELS, side, side).float()))

    def speak(self, hop: int, state: Tensor) -> Tensor:
        return state[:, self.message_bytes :]

    def hop(self, hop: int, state: Tensor, messages: Tensor, offsets: Tensor) -> Tensor:
        layer, tap = divmod(hop, self.recipe.taps - 1)
        present = (offsets != NOBODY).float()
        # The sums are of whole numbers, so they are exact in any order.
        shifted = messages.sum(dim=1) / (MESSAGE_SCALE * present.sum(dim=1, keepdim=True).clamp(min=1))
        total = state[:, : self.message_bytes] + self.taps[layer * self.recipe.taps + tap + 1](shifted)
        if tap + 2 == self.recipe.taps and layer + 1 < self.recipe.graph_layers:
            return self._begin_layer(layer + 1, total.relu())
        return torch.cat([total, shifted], dim=1)

    def act(self, state: Tensor) -> Tensor:
        return self.scores(state[:, : self.message_bytes].relu())

    def _begin_layer(self, layer: int, features: Tensor) -> Tensor:
        total = self.taps[layer * self.recipe.taps](features)
        if self.recipe.taps == 1 and layer + 1 < self.recipe.graph_layers:
            return self._begin_layer(layer + 1, total.relu())
        return torch.cat([total, features], dim=1)


class _DenseConv2d(nn.Conv2d):
    """A padded 3x3 convolution of a 2x2 image as one matrix product, which skips the padding."""

    def forward(self, images: Tensor) -> Tensor:
        kernel = self.weight.permute(0, 2, 3, 1)
        windows = [kernel[:, 1 - row : 3 - row, 1 - col : 3 - col] for row in (0, 1) for col in (0, 1)]
        pixels = nn.functional.linear(images.permute(0, 2, 3, 1).flatten(1), torch.cat(windows).flatten(1))
        return pixels.view(-1, 2, 2, self.out_channels).permute(0, 3, 1, 2)
