"""No output of any command replaces an input, by any of its names."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from gnn_planner.cli.main import main
from gnn_planner.resources import share_path

# Each ends with the option that names an output, and a name for it.
EVAL = ["eval case.scen --model mine " + end for end in ("--paths out", "--csv out", "--plot out.png")]
SOLVE = ["solve case.scen " + end for end in ("--paths out", "--problem out.yaml", "--schedule out.yaml")]
SWARM = "swarm case.scen --model mine --paths out"
MODEL = ("mine/manifest.json", "mine/hop1.onnx", "mine/training/checkpoint.npz")
CLASHES = [
    *((command, file) for command in (*EVAL, *SOLVE, SWARM) for file in ("case.scen", "room.map")),
    *((command, file) for command in (*EVAL, SWARM) for file in MODEL),
    ("eval case.txt --csv out", "room.map"),
    ("map case.scen --out out.map", "room.map"),
    ("map floor.yaml --out out.png", "floor.gif"),
    ("replay bare.jsonl --out out.html", "bare.jsonl"),
    ("replay bare.jsonl --out out.html", "case.scen"),
    ("replay bare.jsonl --out out.gif", "room.map"),
    ("replay bare.jsonl --out out.gif", "mine/encode.onnx"),
]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(share_path("models", "default"), "mine")
    Path("mine/training").mkdir()
    Path("mine/training/checkpoint.npz").write_text("weights")
    Path("room.map").write_text("type octile\nheight 1\nwidth 2\nmap\n..\n")
    for name in ("case.scen", "case.txt"):
        Path(name).write_text("version 1\n0 room.map 2 1 0 0 1 0 1\n")
    Image.new("L", (4, 4), 254).save("floor.gif")
    Path("floor.yaml").write_text("image: floor.gif\nresolution: 0.6\norigin: [0, 0, 0]\n")
    record = {"scenario": "case.scen", "paths": [[[0, 0], [1, 0]]], "settings": {"model": "mine"}}
    Path("bare.jsonl").write_text(json.dumps(record))


def run(command):
    return CliRunner().invoke(main, command.split())


def assert_refused(command, cause="would be overwritten"):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before, result = contents(), run(command)
    assert contents() == before
    assert result.exit_code == 2 and cause in result.output.splitlines()[-1]


@pytest.mark.parametrize("link", [Path.hardlink_to, Path.symlink_to])
@pytest.mark.parametrize(("command", "file"), CLASHES)
def test_an_output_that_is_linked_to_an_input_is_refused(command, file, link):
    link(Path(command.split()[-1]), file)
    assert_refused(command)


@pytest.mark.parametrize("command", ["eval case.scen --model mine", "eval case.scen", "solve case.scen"])
def test_no_model_is_overwritten_whether_or_not_it_is_in_use(command):
    assert_refused(f"{command} --paths mine/manifest.json")


def test_results_may_be_kept_in_a_models_folder_or_under_its_name():
    for command in ["eval case.scen --model mine --csv mine/out", "eval case.scen --csv default"] * 2:
        assert run(command).exit_code == 0


def test_two_outputs_that_are_one_file_are_refused():
    Path("a").write_text("earlier")
    Path("b").hardlink_to("a")
    Path("c").symlink_to("new")
    assert_refused("eval case.scen --paths a --csv b")
    assert_refused("eval case.scen --paths c --csv new")


def test_a_replay_keeps_the_image_of_the_map_that_its_record_came_from():
    assert run("eval floor.yaml --robots 1 --paths run.jsonl").exit_code == 0
    assert_refused("replay run.jsonl --out floor.gif")


@pytest.mark.parametrize("target", ["out", "gone/out", "room.map/out"])
def test_a_link_that_leads_nowhere_is_refused_before_any_work(target):
    Path("out").symlink_to(target)
    assert_refused("eval case.scen --paths new --csv out", "cannot be written")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fleet.yaml --robots 1 --world-only .", "already an input"),
        ("case.scen --world-only . --paths world.sdf", "another output"),
        ("case.scen --world-only . --paths server.log", "another output"),
        ("case.scen --world-only new --paths new", "both"),
        ("case.scen --world-only .", "no simulation wrote this file"),
    ],
)
def test_a_gazebo_world_replaces_none_of_the_users_files(gazebo, words, cause):
    shutil.copy("floor.yaml", "fleet.yaml")
    assert_refused(f"swarm --backend gazebo --list-for-pid 1 {words}", cause)


def test_a_gazebo_world_replaces_an_earlier_one(gazebo):
    for _ in range(2):
        assert run("swarm case.scen --backend gazebo --list-for-pid 1 --world-only world").exit_code == 0
