"""Randomness as a hash of (seed, robot, step), so that a robot and the evaluator draw the same numbers."""

import numpy as np
from numba import njit


@njit(cache=True)
def uniform(seed: int, robot: int, step: int, draw: int) -> float:
    """A number strictly between 0 and 1, mixed as in SplitMix64."""
    state = np.uint64(0)
    for part in (np.uint64(seed), np.uint64(robot), np.uint64(step * 8 + draw)):
        state += part + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return (float(state >> np.uint64(12)) + 0.5) / 2.0**52
