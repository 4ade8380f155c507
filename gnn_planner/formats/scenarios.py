"""Opens any supported scenario or map file."""

from pathlib import Path

import numpy as np

from gnn_planner.formats import libmrp, movingai
from gnn_planner.world.scenario import Scenario, draw_scenario

DRAWN_ROBOTS = 10


def load_scenario(path: Path | str, robots: int | None = None, seed: int = 0) -> Scenario:
    """A scenario's first `robots` (all by default); for a bare map, starts and goals drawn from `seed`."""
    path = Path(path)
    if path.suffix.lower() == ".map":
        blocked = movingai.read_map(path)
        return draw_scenario(str(path), blocked, robots or DRAWN_ROBOTS, np.random.default_rng(seed))
    if path.suffix.lower() in (".yaml", ".yml"):
        return libmrp.read_problem(path, robots)
    return movingai.read_scenario(path, robots)
