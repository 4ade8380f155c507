"""The commands, with this install and the user's home mounted read-only."""

import subprocess
import sys
from pathlib import Path

import pytest

import gnn_planner
from gnn_planner.resources import share_path

pytestmark = pytest.mark.slow
DEMO = share_path("config", "demo", "demo.scen")
COMMANDS = {
    "help": ["--help"],
    "eval": ["eval", DEMO, "--plot", "plot.png"],
    "solve": ["solve", DEMO, "--time-limit", "1"],
    "map": ["map", share_path("config", "fleet", "maps", "lab.yaml"), "--out", "grid.png"],
    "swarm": ["swarm", DEMO, "--robots", "2"],
}


@pytest.mark.parametrize("words", COMMANDS.values(), ids=COMMANDS)
def test_a_command_works(words, read_only, new_user, tmp_path):
    locked = read_only(Path(gnn_planner.__file__).parent, share_path(), sys.prefix, new_user["HOME"])
    command = [*locked, sys.executable, "-m", "gnn_planner", *words]
    done = subprocess.run(
        command, cwd=tmp_path, env=new_user, capture_output=True, text=True, timeout=900, check=False
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert all((tmp_path / word).exists() for word in map(str, words) if word.endswith(".png"))
