import pytest

from gnn_planner.errors import InputError
from gnn_planner.simulation.gazebo.install import PREFIX_VARIABLE, find_gazebo


def make_program(path):
    path.parent.mkdir(parents=True)
    path.touch(0o755)
    return path


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(PREFIX_VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match=r"not found in .* run `make gazebo`"):
        find_gazebo()
    make_program(tmp_path / "bin" / "gz")
    with pytest.raises(InputError, match=r"no gz-transport14 for python3\.\d+"):
        find_gazebo()


def test_a_sourced_ros_gz_comes_first(tmp_path, monkeypatch):
    bridge = make_program(tmp_path / "lib" / "ros_gz_bridge" / "parameter_bridge")
    monkeypatch.delenv(PREFIX_VARIABLE, raising=False)
    monkeypatch.setenv("PATH", str(make_program(tmp_path / "bin" / "gz").parent))
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path / 'overlay'}:{tmp_path}")
    assert find_gazebo().ros_gz_bridge == str(bridge)
