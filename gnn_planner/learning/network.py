"""What the networks have in common: stages with the radio between them."""

import torch
from torch import Tensor, nn

from gnn_planner.learning.recipe import NetworkRecipe

MESSAGE_SCALE = 16.0  # int8 units in one unit of a feature


class StagedNetwork(nn.Module):
    """`encode` and each `hop` give a state; `speak` gives its outgoing features, and `act` its scores."""

    observation: str
    message_bytes: int

    def __init__(self, recipe: NetworkRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.hops = (recipe.taps - 1) * recipe.graph_layers

    def encode(self, observations: Tensor) -> Tensor:
        """(robots, size) int8 to (robots, state)."""
        raise NotImplementedError

    def speak(self, hop: int, state: Tensor) -> Tensor:
        """The features for this hop, (robots, message_bytes)."""
        raise NotImplementedError

    def hop(self, hop: int, state: Tensor, messages: Tensor, offsets: Tensor) -> Tensor:
        """`messages` is (robots, slots, message_bytes) in int8 units, and zero in an empty slot."""
        raise NotImplementedError

    def act(self, state: Tensor) -> Tensor:
        raise NotImplementedError

    def message(self, hop: int, state: Tensor) -> Tensor:
        """Features rounded to int8 units as the radio carries them. Gradients pass straight through."""
        scaled = (self.speak(hop, state) * MESSAGE_SCALE).clamp(-127, 127)
        return scaled + (scaled.round() - scaled).detach() if self.training else scaled.round()

    def forward(self, observations: Tensor, senders: Tensor, offsets: Tensor) -> Tensor:
        """The whole graph at once. `senders` is (robots, slots): rows of the batch, or -1 for nobody."""
        state = self.encode(observations)
        for hop in range(self.hops):
            spoken = self.message(hop, state)
            rows = torch.cat([spoken.new_zeros(1, spoken.shape[1]), spoken])
            messages = rows.index_select(0, senders.flatten() + 1).unflatten(0, senders.shape)
            state = self.hop(hop, state, messages, offsets)
        return self.act(state)
