"""`swarm --uav` on the grid backend: rendered pictures, the UAV's node and a robot, over real DDS."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from gnn_planner.formats.movingai import write_scenario
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.lockstep import run_scenarios

pytestmark = pytest.mark.slow
SWARM = (sys.executable, "-m", "gnn_planner", "swarm")
# The straight way ends at a wall that the robot sees long after the fork, and the UAV once it has flown.
TRAP = """
A.......................#...a
############.###############.
############.................
"""


@pytest.fixture
def trap(ascii_scenario, tmp_path):
    scenario = ascii_scenario(TRAP)
    write_scenario(tmp_path / "trap.scen", scenario)
    return scenario, tmp_path / "trap.scen"


def test_the_uavs_pictures_keep_a_robot_out_of_a_dead_end(start, trap, tmp_path):
    scenario, file = trap
    swarm = start(*SWARM, file, "--uav", "--step-time", 0.3, "--paths", tmp_path / "run.jsonl")
    output, _ = swarm.communicate(timeout=900)
    assert swarm.returncode == 0, output
    (blind,) = run_scenarios([scenario], Model.load("default"), Settings(prior_map=False))
    (path,) = json.loads((tmp_path / "run.jsonl").read_text())["paths"]
    assert len(path) <= len(blind.paths) - 10, output


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_robots_carry_on_when_the_uav_dies(start, trap):
    swarm = start(*SWARM, trap[1], "--uav")
    assert any("robots are up" in line and "All" in line for line in swarm.stdout)
    children = Path(f"/proc/{swarm.pid}/task/{swarm.pid}/children").read_text().split()
    (uav,) = (pid for pid in children if b"nodes\0uav\0" in Path(f"/proc/{pid}/cmdline").read_bytes())
    os.kill(int(uav), signal.SIGKILL)
    output, _ = swarm.communicate(timeout=900)
    assert swarm.returncode == 0, output
    assert "uav has ended" in output
