import re
import runpy
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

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
