"""What each robot knows of itself in a step, as the kernels take it."""

from typing import NamedTuple

import numpy as np

from gnn_planner.world.grid import Cells
from gnn_planner.world.sensing import Scans


class Situation(NamedTuple):
    """One row a robot. What it knows of others is in an `Inbox`."""

    step: int
    ids: np.ndarray
    cells: Cells
    scans: Scans
    beacons: np.ndarray  # BEACON
    progress: np.ndarray  # PROGRESS
