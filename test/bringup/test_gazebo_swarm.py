"""`swarm --backend gazebo`, as a user runs it."""

import json
import os
import re
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from gnn_planner.bringup.gazebo_backend import FOOTPRINT
from gnn_planner.formats.movingai import write_scenario
from gnn_planner.world.scenario import Scenario
from gnn_planner.world.validator import find_violations

pytestmark = pytest.mark.slow
SWARM = (sys.executable, "-m", "gnn_planner", "swarm", "--backend", "gazebo")


@pytest.fixture
def crossing(ascii_scenario, tmp_path):
    scenario = ascii_scenario("A...B .#.#. ..C.. .#...", "b.c.a .#.#. ..... .#...")
    write_scenario(tmp_path / "crossing.scen", scenario)
    return scenario, tmp_path / "crossing.scen"


def descendants(pid):
    children = [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return children + [grandchild for child in children for grandchild in descendants(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


def listening_addresses(pid):
    sockets = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()}
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines()[1:])
    return {row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


def test_robots_and_the_uav_get_home_through_an_unknown_arena(gazebo, start, tmp_path):
    side = FOOTPRINT + 3  # so that the UAV has to fly to see it all
    blocked, file = np.zeros((side, side), bool), tmp_path / "arena.scen"
    blocked[1::3, 1::3] = blocked[7, 4:11] = True
    scenario = Scenario("", blocked, [(14, 0), (5, 8), (0, 14)], [(5, 6), (11, 8), (8, 11)])
    write_scenario(file, scenario)
    (temporary := tmp_path / "tmp").mkdir()
    options = ("--uav", "--off-centre", "--max-steps", 60, "--paths", tmp_path / "run.jsonl")
    swarm = start(*SWARM, file, *options, env=os.environ | {"TMPDIR": str(temporary)})
    output = swarm.communicate(timeout=600)[0]
    assert re.search(r"3 of 3 robots home .* 0 collisions", output), output
    assert swarm.returncode == 0
    paths = np.array(json.loads((tmp_path / "run.jsonl").read_text())["paths"]).transpose(1, 0, 2)[..., ::-1]
    assert not find_violations(scenario, paths)
    assert (paths[-1] == scenario.goals).all()
    assert not list(temporary.glob("sim_*"))


def test_the_hardware_backend_drives_gazebo_robots_from_separate_launches(gazebo, crossing, start, tmp_path):
    world = start(*SWARM, crossing[1], "--robots", 2, "--max-steps", 120, "--world-only", tmp_path / "world")
    assert "Start the robots" in world.stdout.readline()
    for name in ("robot_0", "robot_1"):
        start(*SWARM[:-1], "hardware", "--fleet", tmp_path / "world" / "fleet.yaml", "--robot", name)
    output = world.communicate(timeout=600)[0]
    assert re.search(r"2 of 2 robots home .* 0 collisions", output), output


def test_gazebo_is_niced_on_loopback_and_dies_with_its_supervisor(gazebo, crossing, start):
    swarm = start(*SWARM, crossing[1], "--robots", 1, "--stay")
    while "Gazebo is running" not in (line := swarm.stdout.readline()):
        assert line
    processes = descendants(swarm.pid)
    (server,) = (pid for pid in processes if b"--headless" in Path(f"/proc/{pid}/cmdline").read_bytes())
    assert os.getpriority(os.PRIO_PROCESS, server) == min(os.nice(0) + 10, 19)
    assert listening_addresses(server) == {"0100007F"}
    swarm.kill()
    deadline = time.monotonic() + 60
    while any(map(is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not list(filter(is_running, processes))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "Gazebo: not found"),
        (("--gui",), "no display"),
        (("--pose-noise", "nan"), "pose noise"),
        (("--box-for", "3"), "none to be dropped at"),
    ],
)
def test_what_cannot_run_is_refused_in_one_line(options, cause, crossing, start, tmp_path):
    nowhere = {"GNN_PLANNER_GAZEBO": str(tmp_path), "DISPLAY": "", "WAYLAND_DISPLAY": ""}
    swarm = start(*SWARM, crossing[1], *options, env=os.environ | nowhere)
    (line,) = swarm.communicate(timeout=300)[0].splitlines()
    assert cause in line
    assert swarm.returncode == 2
