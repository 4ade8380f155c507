"""The `default` network: a small CNN, then attention over neighbours and where they stand."""

import torch
from torch import Tensor, nn

from gnn_planner.learning.network import MESSAGE_SCALE, StagedNetwork
from gnn_planner.learning.recipe import NetworkRecipe
from gnn_planner.planner.features import NOBODY
from gnn_planner.planner.route_view import CHANNELS, FACTS, ONE

_HEADS = 4
_CENTRE = 5  # cells a side that also bypass the CNN, at full resolution


class DefaultNetwork(StagedNetwork):
    observation = "routes"

    def __init__(self, recipe: NetworkRecipe) -> None:
        super().__init__(recipe)
        self.message_bytes, width = recipe.message_bytes, recipe.features
        blocks: list[nn.Module] = []
        side, depth = recipe.fov, CHANNELS
        for index, channels in enumerate(recipe.channels):
            last = index == len(recipe.channels) - 1
            blocks += [
                nn.Conv2d(depth, channels, 3, stride=1 + last, padding=1 - last),
                nn.ReLU(inplace=True),
            ]
            depth = channels
        self.cnn = nn.Sequential(*blocks)
        self.embed = nn.Linear(((side - 1) // 2) ** 2 * depth + _CENTRE**2 * CHANNELS + FACTS, width)
        self.refine = nn.Sequential(nn.Linear(width, width), nn.ReLU(inplace=True), nn.Linear(width, width))
        self.attention = nn.ModuleList(_Attention(width, recipe.message_bytes) for _ in range(self.hops))
        self.voices = nn.ModuleList(nn.Linear(width, recipe.message_bytes) for _ in range(self.hops))
        self.scores = nn.Linear(width, 5)

    def encode(self, observations: Tensor) -> Tensor:
        fov, edge = self.recipe.fov, (self.recipe.fov - _CENTRE) // 2
        view = observations[:, :-FACTS].reshape(-1, fov, fov, CHANNELS)
        centre = view[:, edge : edge + _CENTRE, edge : edge + _CENTRE].flatten(1)
        direct = torch.cat([centre, observations[:, -FACTS:]], dim=1).float() * (1 / ONE)
        seen = self.cnn(view.permute(0, 3, 1, 2).float() * (1 / ONE)).permute(0, 2, 3, 1).flatten(1)
        state = self.embed(torch.cat([seen, direct], dim=1)).relu()
        return state + self.refine(state)

    def speak(self, hop: int, state: Tensor) -> Tensor:
        return self.voices[hop](state)

    def hop(self, hop: int, state: Tensor, messages: Tensor, offsets: Tensor) -> Tensor:
        return self.attention[hop](state, messages, offsets)

    def act(self, state: Tensor) -> Tensor:
        return self.scores(state)


class _Attention(nn.Module):
    def __init__(self, width: int, message_bytes: int) -> None:
        super().__init__()
        # Where a neighbour stands decides which of its features matter.
        self.gate = nn.Parameter(1 + 0.5 * torch.randn(NOBODY + 1, message_bytes))
        self.place = nn.Parameter(0.3 * torch.randn(NOBODY + 1, message_bytes))
        self.query = nn.Linear(width, message_bytes)
        self.weigh = nn.Linear(message_bytes, _HEADS, bias=False)
        hidden = width * 3 // 2
        self.update = nn.Sequential(
            nn.Linear(width + _HEADS * message_bytes, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, width)
        )

    def forward(self, state: Tensor, messages: Tensor, offsets: Tensor) -> Tensor:
        gated = messages * _look_up(self.gate * (1 / MESSAGE_SCALE), offsets)
        edges = (gated + _look_up(self.place, offsets) + self.query(state).unsqueeze(1)).relu()
        # Pooling by MatMul, unlike ReduceSum, gives ONNX Runtime the same bits at any batch size.
        pooled = self.weigh(edges).transpose(1, 2).softmax(dim=-1) @ edges
        return state + self.update(torch.cat([state, pooled.flatten(1)], dim=1))


def _look_up(table: Tensor, offsets: Tensor) -> Tensor:
    """An embedding: one ONNX node when exported, and the quickest backward pass on a CPU when trained."""
    if torch.onnx.is_in_onnx_export():
        return table[offsets]
    return table.index_select(0, offsets.flatten()).view(-1, offsets.shape[1], table.shape[1])
