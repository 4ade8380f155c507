import sys

import pytest

from gnn_planner.bringup.processes import Process
from gnn_planner.bringup.supervisor import run_processes

FOREVER = "import time; time.sleep(600)"


def python(label, code):
    return Process(
        label=label, program=[sys.executable, "-c", code], namespace="/", parameters={}, environment={}
    )


@pytest.mark.parametrize("status", [0, 1])
def test_the_first_process_gives_the_status_and_ends_the_rest(status):
    assert run_processes([python("world", f"exit({status})"), python("robot", FOREVER)]) == status


def test_a_robot_that_fails_ends_the_run(capsys):
    assert run_processes([python("world", FOREVER), python("robot", "exit(3)")]) == 1
    assert "robot has ended with status 3" in capsys.readouterr().err


def test_a_robot_that_is_killed_does_not(tmp_path, capsys):
    mark = f"pathlib.Path({str(tmp_path / 'dying')!r})"
    world = f"import pathlib, time\nwhile not {mark}.exists(): time.sleep(0.01)\ntime.sleep(1)"
    robot = f"import os, pathlib; {mark}.touch(); os.kill(os.getpid(), 9)"
    assert run_processes([python("world", world), python("robot", robot)]) == 0
    assert "robot has ended with status -9" in capsys.readouterr().err
