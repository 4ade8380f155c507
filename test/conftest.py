import os

import numpy as np
import pytest

from gnn_planner.errors import InputError
from gnn_planner.simulation.gazebo.install import find_gazebo
from gnn_planner.world.scenario import Scenario


@pytest.fixture
def ascii_scenario():
    """`#` is a wall. Capitals are the starts and small letters their goals, in one picture or in two."""

    def build(picture, goal_picture=None):
        grid, goal_grid = (
            np.array(list(map(list, text.split()))) for text in (picture, goal_picture or picture)
        )
        names = sorted(mark for mark in grid.flat if mark.isupper())
        starts = [np.argwhere(grid == name)[0] for name in names]
        goals = [np.argwhere(goal_grid == name.lower())[0] for name in names]
        return Scenario("picture", grid == "#", starts, goals)

    return build


@pytest.fixture(scope="session")
def gazebo():
    """Skips a test where there is no Gazebo, except in CI."""
    try:
        return find_gazebo()
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
