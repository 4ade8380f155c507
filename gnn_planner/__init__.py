"""Decentralised multi-robot path planning with a graph neural network.

The names in `__all__` are the Python API. They are imported on first use, since numba and ONNX Runtime are
slow to load and every node and command imports this package.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gnn_planner.api import *  # noqa: F403

# ruff: noqa: F405
__all__ = [
    "MOVES",
    "FleetPlanner",
    "Gridding",
    "InputError",
    "Outcome",
    "Scenario",
    "Settings",
    "find_violations",
    "load_scenario",
    "make_scenario",
    "run",
    "score_paths",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("gnn_planner.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
