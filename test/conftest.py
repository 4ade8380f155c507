import os
import subprocess

import numpy as np
import pytest

from gnn_planner.errors import InputError
from gnn_planner.simulation.gazebo.install import find_gazebo
from gnn_planner.world.scenario import Scenario

# Wide enough for two radio tiles, with a wall that cuts off the last column.
ROWS = ("....................@.", "....@..........@....@.", "....................@.")


@pytest.fixture
def write_scenario(tmp_path):
    """Takes one (start x, start y, goal x, goal y) a robot. The folder's name would trip careless quoting."""

    def write(*robots, name="case", map_name="room.map"):
        folder = tmp_path / "a b: #é"
        folder.mkdir(exist_ok=True)
        (folder / "room.map").write_text("type octile\nheight 3\nwidth 22\nmap\n" + "\n".join(ROWS))
        rows = (f"0 {map_name} 22 3 {' '.join(map(str, robot))} 0\n" for robot in robots)
        (folder / f"{name}.scen").write_text("version 1\n" + "".join(rows))
        return str(folder / f"{name}.scen")

    return write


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


@pytest.fixture
def start():
    """Starts a command with its output in one pipe, and sees to it that it ends."""
    children = []

    def start_command(*command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        children.append(subprocess.Popen(list(map(str, command)), **pipes, **options))
        return children[-1]

    yield start_command
    for child in children:
        child.kill()
        child.communicate(timeout=60)
