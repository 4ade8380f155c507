"""An observation as pictures for people. Walls and robots are left out, since they are just the scan."""

import numpy as np
from numpy.typing import NDArray

from gnn_planner.planner import paper_view
from gnn_planner.planner.guidance import STEP
from gnn_planner.planner.route_view import CHANNELS, COST_TO_GO, FLOW, OWN_ROUTE, PENALTY


def split_layers(kind: str, fov: int, observations: NDArray[np.int8]) -> dict[str, np.ndarray]:
    """Each layer is (robots, side, side), centred on the robot."""
    if kind == "paper":
        return {"goal": observations.reshape(-1, paper_view.CHANNELS, fov + 2, fov + 2)[:, -1]}
    view = observations[:, : fov * fov * CHANNELS].reshape(-1, fov, fov, CHANNELS)
    flows = [(view[..., FLOW + move] > 0).view(np.int8) << move for move in range(1, 5)]
    return {
        "cost": (view[..., COST_TO_GO] + STEP // 2) // STEP,  # whole steps more than the centre's, -10 to 10
        "penalty": view[..., PENALTY] > 0,
        "route": view[..., OWN_ROUTE] > 0,
        "traffic": flows[0] | flows[1] | flows[2] | flows[3],  # a bit for each move out of the cell
    }
