"""The launch file under the real `ros2 launch`."""

import importlib.util
import json
import os
import shutil
import sysconfig

import pytest

from gnn_planner.resources import share_path

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        importlib.util.find_spec("launch_ros") is None or shutil.which("ros2") is None,
        reason="launch_ros and ros2 come only with a system ROS 2, and not as wheels; source one",
    ),
]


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


def test_switches_and_pairs_reach_the_robots(launch, write_scenario, equals_eval, tmp_path):
    scenario, paths = write_scenario((14, 1, 17, 1), (17, 1, 3, 1)), tmp_path / "paths.jsonl"
    status, output = launch(
        scenario=scenario,
        paths=paths,
        no_map="true",
        escape="false",
        guidance="false",
        r_comm=3,
        grid_offset="[0, 0]",
    )
    assert status == 0, output
    assert equals_eval(paths, scenario, prior_map=False, escape=False, r_comm=3.0)
    settings = json.loads(paths.read_text())["settings"]
    assert not any(settings[switch] for switch in ("prior_map", "escape", "guidance"))


def test_a_pair_needs_two_values(launch):
    status, output = launch(grid_offset="1,2,3")
    assert status == 2 and "grid_offset: it takes 2 values" in output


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


def test_amcl_is_started_on_the_global_tf_with_the_robots_frames(start, tmp_path):
    """Nav2 is not needed: each of its programs is a script that prints what it was given."""
    programs = {"nav2_amcl": "amcl", "tf2_ros": "static_transform_publisher"}
    programs |= {f"nav2_{name}": name for name in ("map_server", "lifecycle_manager")}
    (index := tmp_path / "share/ament_index/resource_index/packages").mkdir(parents=True)
    for package, name in programs.items():
        (index / package).touch()
        (script := tmp_path / "lib" / package / name).parent.mkdir(parents=True)
        script.write_text('#!/bin/sh\necho "$@" $(for word; do [ -f "$word" ] && cat "$word"; done)\n')
        script.chmod(0o755)
    prefixes = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("AMENT_PREFIX_PATH")]))
    environment = os.environ | {"AMENT_PREFIX_PATH": prefixes, "ROS_LOG_DIR": str(tmp_path)}
    file = share_path("launch", "amcl.launch.py")
    process = start("ros2", "launch", file, "robot:=tb1", "map:=lab.yaml", env=environment, cwd=tmp_path)
    output = process.communicate(timeout=120)[0]
    (amcl,) = [line for line in output.splitlines() if "__node:=amcl " in line]
    wanted = ("__ns:=/tb1", "base_frame_id: tb1/base_footprint", "odom_frame_id: tb1/odom")
    assert all(text in amcl for text in wanted) and "/tf:=" not in output
    assert output.count("/tf_static:=/tb1/amcl_tf_static") == 3
    assert "--child-frame-id base_scan" in output and "--child-frame-id tb1/base_scan" in output
    assert f"yaml_filename: {tmp_path / 'lab.yaml'}" in output
