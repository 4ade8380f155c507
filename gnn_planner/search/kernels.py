"""How the search kernels are compiled, and their random numbers.

Python allocates every array. Kernels then need no reference counting, which would otherwise cost
more than the search itself each time a tuple of arrays is passed on.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit

Ints: TypeAlias = NDArray[np.integer[Any]]
Bits: TypeAlias = NDArray[np.uint64]
RandomState: TypeAlias = NDArray[np.uint64]  # (1,)

NONE = -1  # no robot, cell or node

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
kernel = cached_njit(**_OPTIONS)  # called from Python
subkernel = njit(no_cpython_wrapper=True, **_OPTIONS)  # called from kernels only
inlined = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def random_state(seed: int) -> RandomState:
    return np.array([int(seed) % 2**64], np.uint64)


@inlined
def mix(value: np.uint64) -> np.uint64:
    """The SplitMix64 hash (Steele et al. 2014)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inlined
def random_below(rng: RandomState, bound: int) -> np.int64:
    """Uniform in 0 to bound - 1, for a bound under 2**31."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mix(rng[0]) >> np.uint64(32)) * bound >> 32


@inlined
def copy_into(target: Ints, source: Ints, count: int) -> None:
    """Slice assignment would allocate."""
    for index in range(count):
        target[index] = source[index]
