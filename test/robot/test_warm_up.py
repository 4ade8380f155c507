import subprocess
import sys

# In a process of its own, where no other test has loaded a kernel.
SCRIPT = """
import gc
import re
import numpy as np
from numba.core.dispatcher import Dispatcher
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.warm_up import load_kernels
from gnn_planner.planner.model import Model
from gnn_planner.simulation.floor.episode import run_with_faults
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.world.scenario import Scenario

def loaded():
    kernels = [item for item in gc.get_objects() if isinstance(item, Dispatcher)]
    onboard = [kernel for kernel in kernels if re.match(r"gnn_planner.(?!simulation)", kernel.__module__)]
    return {(kernel.__name__, signature) for kernel in onboard for signature in kernel.signatures}

# A swap in a corridor with one pocket livelocks the greedy model. In the second run a robot dies.
blocked = np.array([[cell == "@" for cell in row] for row in ("........", "@.@@@@@@")])
swap = Scenario("swap", blocked, [(0, 6), (0, 7)], [(0, 7), (0, 6)])
model, settings = Model.load("greedy"), Settings(prior_map=False)
load_kernels(model, settings)
before = loaded()
assert run_with_faults(swap, model, settings, Faults()).solved
assert run_with_faults(swap, model, settings, Faults(crashes=1), 20).dead.any()
assert loaded() == before, loaded() - before
"""


def test_robots_call_no_kernel_that_was_not_loaded_in_advance():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
