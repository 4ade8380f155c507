import re
import runpy
import shutil
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import Distribution
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gnn_planner import resources
from gnn_planner.formats.scenarios import load_scenario


@pytest.mark.parametrize("site", ["lib/python3.12/site-packages", "local/lib/python3.12/dist-packages", "."])
def test_shipped_files_are_found_under_any_install_prefix(tmp_path, site):
    package, share = tmp_path / site / "gnn_planner", tmp_path / "share" / "gnn_planner"
    for folder in (package, share):
        folder.mkdir(parents=True)
    (share / "package.xml").touch()
    share_path = runpy.run_path(shutil.copy(resources.__file__, package))["share_path"]
    assert share_path("models") == share.resolve() / "models"


def test_the_demo_is_ten_robots_on_twenty_by_twenty_cells():
    demo = load_scenario(resources.share_path("config", "demo", "demo.scen"))
    assert (demo.robots, demo.blocked.shape) == (10, (20, 20))


def test_package_xml_names_every_ros_package_that_is_imported():
    manifest = ElementTree.parse(resources.share_path("package.xml"))
    files = [*Path(resources.__file__).parent.rglob("*.py"), *resources.share_path("launch").glob("*.py")]
    source = "\n".join(file.read_text(encoding="utf-8") for file in files)
    imported = set(re.findall(r"^(?:from|import) (\w+_msgs|rcl\w+|launch\w*)", source, re.MULTILINE))
    assert "rclpy" in imported
    assert imported <= {entry.text for entry in manifest.findall("exec_depend")}


def test_package_xml_has_no_key_that_rosdep_would_give_to_pip():
    keys = [entry.text for entry in ElementTree.parse(resources.share_path("package.xml")).getroot()]
    assert not [key for key in keys if key.endswith("-pip")]


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("opencv-python-headless", "4.12.0.88"),  # needs NumPy 2
        ("ml_dtypes", "0.6.0"),  # needs NumPy 2
        ("coverage", "7.4.4"),  # the system's, beside which numba fails on import
    ],
)
def test_pip_takes_no_release_that_breaks_ubuntu_24_04(requirements_on_ubuntu, name, version):
    assert version not in requirements_on_ubuntu[name]


@pytest.mark.parametrize(("name", "version"), [("numpy", "1.26.4"), ("matplotlib", "3.6.3")])
def test_pip_keeps_the_packages_of_ubuntu_24_04(requirements_on_ubuntu, name, version):
    assert version in requirements_on_ubuntu[name]


@pytest.fixture(scope="module")
def requirements_on_ubuntu(tmp_path_factory):
    """The versions that setup.py allows on Python 3.12, with the `train` extra."""
    folder = tmp_path_factory.mktemp("metadata")
    command = [sys.executable, "setup.py", "--quiet", "egg_info", "--egg-base", folder]
    subprocess.run(command, cwd=resources.share_path(), check=True, timeout=120)
    versions = defaultdict(SpecifierSet)
    for requirement in map(Requirement, Distribution.at(folder / "gnn_planner.egg-info").requires):
        if not requirement.marker or requirement.marker.evaluate(
            {"python_version": "3.12", "extra": "train"}
        ):
            versions[requirement.name] &= requirement.specifier
    return versions
