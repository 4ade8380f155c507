import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
TESTS = Path(__file__).parents[1]

# In a process of its own, where no other test has loaded a kernel.
PRELUDE = f"""
import gc
import re
import sys
import numpy as np
from numba.core.dispatcher import Dispatcher
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.warm_up import load_driving_kernels, load_kernels

sys.path += {[str(TESTS / "robot"), str(TESTS / "driving")]}

def loaded():
    kernels = [item for item in gc.get_objects() if isinstance(item, Dispatcher)]
    onboard = [kernel for kernel in kernels if re.match(r"gnn_planner.(?!simulation)", kernel.__module__)]
    return {{(kernel.__name__, signature) for kernel in onboard for signature in kernel.signatures}}

# A swap in a corridor with one pocket livelocks the greedy model.
blocked = np.array([[cell == "@" for cell in row] for row in ("........", "@.@@@@@@")])
starts, goals = [(0, 6), (0, 7)], [(0, 7), (0, 6)]
model = Model.load("greedy")
"""

ON_THE_GRID = """
from test_lockstep_parity import Scenario, Timing, run_in_lockstep

settings = Settings(prior_map=False)
load_kernels(model, settings)
before = loaded()
swap = Scenario("swap", blocked, starts, goals)
assert run_in_lockstep(swap, model, settings, 200)[0].all_home
run_in_lockstep(swap, model, settings, 20, timing=Timing(patience=1), mute=[1])
"""

IN_A_CROWD = """
from gnn_planner.planner import belief
from test_lockstep_parity import GridRobot, crowd, run_in_lockstep, total

model = Model.load("default")
load_kernels(model, Settings())
before, observe = loaded(), GridRobot.observe

def observe_with_nothing_left_to_derive(*arguments):
    belief.derive_guidance = None
    observe(*arguments)

GridRobot.observe = observe_with_nothing_left_to_derive
_, robots = run_in_lockstep(crowd(0), model, Settings(), 4)
assert total(robots)["revisions"] and any(robot._steps._planner.beliefs.maps.guided_by for robot in robots)
"""

ON_WHEELS = """
from fleets import HALL, Base, Faults, FittedFleet, Fleet, Goal, Gridding, Pose, lay_out, pixels
from gnn_planner.simulation.floor.obstacles import Box
from gnn_planner.world.fine_map import FineMap
from gnn_planner.world.zones import OneWay, SpeedMask, Zones

load_kernels(model, Settings())
load_driving_kernels()
lay_out(floor := pixels(4, 3, (2, 0, 2.1, 2.3)), Gridding(radius=0.18))  # as a node does, before it drives
before = loaded()
Fleet(blocked, starts, goals, base=Base(max_speed=0.5), model="greedy").run(40)
for drive, prior_map in (("differential", True), ("holonomic", False)):
    fleet = Fleet(
        HALL,
        [(1, 0), (1, 6), (0, 3)],
        [Goal(3.8, 0.8, 2.0), Goal(1, 1, 0), None],  # whole numbers, as a fleet file may have them
        base=Base(drive=drive, max_speed=1, acceleration=1, lidar_x=0, lidar_blind=(3, 3.2)),
        faults=Faults(pose_error=0.03, first_spread=0.3, latency=0.2, loss=0.2, lost_rays=0.05),
        fine_map=FineMap("hall", np.ones((36, 84), bool), 0.05, Pose(0, 0, 0)),
        model="greedy",
        prior_map=prior_map,
    )
    fleet.floor.boxes.append(Box(2.1, 0.9, 0.3))
    fleet.outages.crash(2)
    fleet.robot.set_overhead(np.zeros((3, 7), np.uint8))
    fleet.run(30)
    assert fleet.travelled.sum() > 1
    under = Pose(fleet.robot.pose.x, fleet.robot.pose.y, 0.3)
    zones = Zones(
        FineMap("mask", np.zeros((4, 4), bool), 0.05, under),
        SpeedMask(np.full((4, 4), 0.2, np.float32), 1, Pose(0, 0, 0), is_share=False),
        (OneWay((3, 0), (1, 0), 1),),
    )
    fleet.robot.restrict(fleet.site.restricted(zones))
    fleet.robot.set_goal(Goal(0.9, 1.5))
    fleet.run(10)
fleet = FittedFleet(floor, [(1.8, 1, 0)], [Goal(2.3, 1)], model="greedy")
fleet.floor.boxes.append(Box(2, 2.7, 0.6))
fleet.run(30)
"""


@pytest.mark.parametrize(
    "run", [ON_THE_GRID, IN_A_CROWD, ON_WHEELS], ids=["on the grid", "in a crowd", "on wheels"]
)
def test_robots_call_no_kernel_that_was_not_loaded_in_advance(run):
    script = f"{PRELUDE}{run}assert loaded() == before, loaded() - before"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
