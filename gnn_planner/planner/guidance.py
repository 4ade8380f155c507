"""A guidance graph (Zhang et al. 2024): a cost for each move, which keeps opposite flows apart.

Every robot derives the same one from the map alone, by traffic assignment (after Chen et al. 2024). Trips
between all cells are routed again and again, and a move grows dearer with the flow that it meets. A way that
happens to carry more in one direction then draws more, so doors and aisles become one-way in all but name.
"""

import functools
import math
import os
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.noise import uniform
from gnn_planner.planner.weighted_search import MAX_WEIGHT, Weights, fill_costs
from gnn_planner.world.grid import MOVES, OPPOSITE, UNREACHABLE, WAIT, Blocked, ClosedMoves

Flows: TypeAlias = NDArray[np.float32]  # like `Weights`: robots a step, were there one on every cell

STEP = 4  # cost units in a step
CROWDS = (0.06, 0.12, 0.24, 0.48)  # the travellers a free cell that each level of guidance is made for
K = dict(ref=0.2, against=3.0, through=0.5, trees=8.0, floor=3, power=1.0)


def derive_guidance(blocked: Blocked, closed: ClosedMoves) -> Weights:
    """Shape (levels, height, width, 5). The moves that are used most cost about STEP."""
    free = np.argwhere(~blocked)
    trees = math.ceil(K["trees"] * math.sqrt(len(free)))
    flows = _assign(blocked, closed, free, trees, K["ref"], K["against"], K["through"], K["power"])
    graphs = np.empty((len(CROWDS), *blocked.shape, 5), np.uint8)
    for weights, crowd in zip(graphs, CROWDS, strict=True):
        _weigh(flows, free, crowd, STEP, K["floor"], weights, K["against"], K["through"], K["power"])
    return graphs


@cached_njit
def _assign(blocked, closed, free, trees, ref, against, through, power):
    height, width = blocked.shape
    flows, weights = np.zeros((height, width, 5), np.float32), np.zeros((height, width, 5), np.uint8)
    costs, load = np.empty((height, width), np.uint16), np.zeros((height, width), np.float32)
    tree = np.zeros((height, width, 5), np.float32)
    length = 0.0
    for number in range(trees):
        _weigh(flows, free, ref, 16, 4, weights, against, through, power)
        row, col = free[int(uniform(0, 0, number, 0) * len(free))]
        order = fill_costs(blocked, closed, weights, row, col, costs)
        load[:], tree[:], total = 1, 0, 0.0
        for cell in order[:0:-1]:
            row, col = divmod(cell, width)
            for turn in range(4):
                move = 1 + (turn + number) % 4
                r, c = row + MOVES[move, 0], col + MOVES[move, 1]
                if 0 <= r < height and 0 <= c < width and not closed[row, col] >> move & 1:
                    if np.int64(costs[r, c]) + weights[row, col, move] == costs[row, col]:
                        tree[row, col, move] = load[row, col]
                        tree[r, c, WAIT] += load[row, col]
                        load[r, c] += load[row, col]
                        total += load[row, col]
                        break
        share = 2 / (number + 2)
        length += share * (total / len(free) - length)
        flows *= np.float32(1 - share)
        flows += tree * np.float32(share / max(length, 1))
    return flows


@cached_njit
def _weigh(flows, free, crowd, unit, floor, weights, against, through, power):
    height, width, _ = flows.shape
    delays = np.ones(flows.shape, np.float32)
    total = used = 1e-9
    for row, col in free:
        for move in range(1, 5):
            r, c = row + MOVES[move, 0], col + MOVES[move, 1]
            if 0 <= r < height and 0 <= c < width:
                others = flows[r, c, WAIT] - flows[row, col, move] if power == 0 else flows[r, c, WAIT]
                if power == 2:
                    others *= crowd * others
                delays[row, col, move] += crowd * (against * flows[r, c, OPPOSITE[move]] + through * others)
                total += flows[row, col, move] * delays[row, col, move]
                used += flows[row, col, move]
    weights[:] = unit
    for row, col in free:
        for move in range(1, 5):
            weights[row, col, move] = max(floor, min(int(unit * delays[row, col, move] * used / total + 0.5), MAX_WEIGHT))
