"""The README's commands, as they are written, and the manual's links."""

import os
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
# `make test` is what runs this, in the environment that would be activated. `ros2` needs a system ROS.
LEFT_OUT = ("make test", ". .venv/bin/activate", "ros2 ")


@pytest.mark.slow
@pytest.mark.parametrize(
    "block", [block for block in BLOCKS if "ros2 " not in block], ids=lambda b: b.split("\n")[1][:30]
)
def test_the_commands_run(block, request, tmp_path):
    if "gazebo" in block:
        request.getfixturevalue("gazebo")
    (tmp_path / "config").symlink_to(ROOT / "config")
    environment = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])}
    commands = [
        shlex.split(line, comments=True) for line in block.splitlines() if not line.startswith(LEFT_OUT)
    ]
    assert commands
    for words in commands:
        folder = ROOT if words[0] == "make" else tmp_path
        done = subprocess.run(
            words, cwd=folder, env=environment, capture_output=True, text=True, timeout=1200, check=False
        )
        assert done.returncode == 0, (words, done.stdout, done.stderr)
        for flag in {"--out", "--paths"}.intersection(words):
            assert (folder / words[words.index(flag) + 1]).exists()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_architecture_page_names_every_folder_and_only_files_that_exist():
    package, page = ROOT / "gnn_planner", (ROOT / "docs" / "architecture.md").read_text()
    folders = {f"{file.parent.name}/" for file in package.glob("*/__init__.py")}
    assert set(re.findall(r"^\| `(\w+/)` \|", page, re.MULTILINE)) == folders
    files = re.findall(r"`([\w/]+\.py)`", page)
    assert len(files) > 20 and [file for file in files if not (package / file).exists()] == []
