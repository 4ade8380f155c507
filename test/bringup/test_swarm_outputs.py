"""A swarm's run record, when its output goes to pipes and devices."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
SWARM = (sys.executable, "-m", "gnn_planner", "swarm")
TIMEOUT = 900  # seconds; the first run compiles


@pytest.mark.parametrize("backend", ["grid", "gazebo"])
def test_a_reader_that_leaves_costs_no_record(backend, write_scenario, tmp_path, request):
    if backend == "gazebo":
        request.getfixturevalue("gazebo")
    command = [*SWARM, write_scenario((0, 0, 1, 0)), "--backend", backend, "--paths", tmp_path / "run.jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as swarm:
        assert "Starting" in swarm.stdout.readline()
        swarm.stdout.close()
        assert "Traceback" not in swarm.stderr.read()
    assert swarm.returncode == 0
    assert json.loads((tmp_path / "run.jsonl").read_text())["paths"][0][-1] == [1, 0]


def test_the_record_goes_to_a_pipe_that_the_shell_has_made(start, write_scenario):
    reader, writer = os.pipe()
    swarm = start(*SWARM, write_scenario((0, 0, 1, 0)), "--paths", f"/dev/fd/{writer}", pass_fds=[writer])
    os.close(writer)
    with os.fdopen(reader) as pipe:
        assert json.loads(pipe.read())["paths"] == [[[0, 0], [1, 0]]]
    assert swarm.wait(TIMEOUT) == 0


def test_a_record_that_cannot_be_written_costs_no_result(start, write_scenario):
    swarm = start(*SWARM, write_scenario((0, 0, 1, 0)), "--paths", "/dev/full")
    *_, result, error = swarm.communicate(timeout=TIMEOUT)[0].splitlines()
    assert "1 of 1 robots home" in result and "No space left" in error and swarm.returncode == 1
