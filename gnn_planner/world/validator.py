"""Checks paths against the rules of the grid world. It shares no code with any planner."""

import numpy as np

from gnn_planner.world.grid import Paths, format_cell
from gnn_planner.world.scenario import Scenario


def find_violations(scenario: Scenario, paths: Paths) -> list[str]:
    """One line for each broken rule. Following and rotations are legal; reaching the goals is not checked."""
    if paths.shape[1:] != scenario.starts.shape or (paths[0] != scenario.starts).any():
        return ["the paths do not begin at the starts"]
    if ((paths < 0) | (paths >= scenario.blocked.shape)).any():
        return ["a path leaves the map"]
    steps = np.arange(len(paths), dtype=np.int64)[:, None]
    cells = paths[..., 0].astype(np.int64) * scenario.blocked.shape[1] + paths[..., 1]
    size = scenario.blocked.size

    jumps = np.zeros(cells.shape, np.bool_)
    jumps[1:] = abs(np.diff(paths, axis=0)).sum(axis=-1) > 1
    before = np.concatenate([cells[:1], cells[:-1]])
    edges = (steps * size + np.minimum(before, cells)) * size + np.maximum(before, cells)
    broken = {
        "is on a wall": scenario.blocked.ravel()[cells],
        "jumps": jumps,
        "meets another robot": _repeats(steps * size + cells),
        "crosses another robot's edge": _repeats(edges) & (before != cells),
    }
    return [
        f"robot {robot} {rule} at step {step}, cell {format_cell(paths[step, robot])}"
        for rule, where in broken.items()
        for step, robot in np.argwhere(where)
    ]


def _repeats(keys: np.ndarray) -> np.ndarray:
    """True wherever a key has occurred earlier."""
    repeated = np.ones(keys.size, np.bool_)
    repeated[np.unique(keys, return_index=True)[1]] = False
    return repeated.reshape(keys.shape)
