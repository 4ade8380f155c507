import random

import numpy as np
import pytest

from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.simulation.floor.localiser import Localiser
from gnn_planner.world.frame import Pose


def test_fixes_drift_by_their_stated_spread_once_it_has_shrunk():
    localiser = Localiser(Faults(pose_error=0.1, first_spread=0.5), random.Random(0))
    truth, odometry = Pose(4, 5, 1), Pose(-1, 2, 0.3)
    origins, spreads = zip(*(localiser.fix(truth, odometry) for _ in range(5000)), strict=True)
    errors = np.array([origin.compose(odometry) for origin in origins]) - truth
    assert spreads[0] == pytest.approx((0.6, 0.3)) and spreads[-1] == pytest.approx((0.1, 0.05))
    assert errors.std(axis=0) == pytest.approx([0.1, 0.1, 0.05], rel=0.15)
    assert np.diff(errors[:, 0]).std() < 0.06
    assert not localiser.is_due(odometry) and localiser.is_due(odometry.compose(Pose(0.3)))
