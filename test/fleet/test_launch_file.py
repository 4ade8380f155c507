"""The launch file under the real `ros2 launch`."""

import importlib.util
import os
import shutil
import sysconfig

import pytest

from gnn_planner.resources import share_path

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("launch_ros") is None or shutil.which("ros2") is None,
    reason="launch_ros and ros2 come only with a system ROS 2 (there are no wheels); source one to run this",
)


@pytest.fixture
def launch(start, tmp_path):
    def run(**arguments):
        words = (f"{name}:={value}" for name, value in arguments.items())
        # As in an activated environment, so that the launch file finds the `gnn-planner` under test.
        path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        environment = os.environ | {"PATH": path, "ROS_LOG_DIR": str(tmp_path)}
        process = start("ros2", "launch", share_path("launch", "swarm.launch.py"), *words, env=environment)
        output, _ = process.communicate(timeout=900)
        return process.returncode, output

    return run


def test_a_launch_runs_to_the_end_with_the_paths_of_eval(launch, write_scenario, equals_eval, tmp_path):
    scenario = write_scenario((7, 0, 13, 0), (12, 0, 5, 0))
    status, output = launch(scenario=scenario, paths=tmp_path / "paths.jsonl")
    assert status == 0, output
    assert "2 of 2 robots home" in output
    assert equals_eval(tmp_path / "paths.jsonl", scenario)


def test_a_launch_that_is_cut_short_exits_with_1(launch):
    status, output = launch(robots=1, max_steps=1)
    assert status == 1
    assert "0 of 1 robots home" in output


def test_bad_input_gives_one_line_and_status_2(launch, bad_input):
    scenario, model, file, cause = bad_input
    status, output = launch(scenario=scenario, model=model)
    (line,) = [line for line in output.splitlines() if not line.startswith("[INFO] [launch]")]
    assert status == 2
    assert file in line
    assert cause in line
