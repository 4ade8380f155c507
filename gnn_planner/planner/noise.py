"""Randomness as a hash of (seed, robot, step), so that a robot and the evaluator draw the same numbers."""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.search.kernels import mix


@cached_njit
def uniform(seed: int, robot: int, step: int, draw: int) -> float:
    """A number strictly between 0 and 1."""
    state = np.uint64(0)
    for part in (np.uint64(seed), np.uint64(robot), np.uint64(step * 8 + draw)):
        state = mix(state + part + np.uint64(0x9E3779B97F4A7C15))
    return (float(state >> np.uint64(12)) + 0.5) / 2.0**52
