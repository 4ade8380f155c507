import json
import os
import shutil
import subprocess
import sys

import pytest

from gnn_planner.errors import InputError
from gnn_planner.learning.recipe import read_recipe
from gnn_planner.planner.model import Model, find_model
from gnn_planner.resources import share_path


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(find_model("default"), tmp_path / "mine")


def test_the_default_model_is_under_2_mb():
    assert sum(file.stat().st_size for file in find_model("default").iterdir()) < 2_000_000


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "format 2 is not known"),
        ({"fov": 8}, "fov is missing or out of range"),
        ({"hops": "2"}, "hops"),
        ({"fov": 11}, "stages do not run"),
        ({"digest": "0"}, "do not match"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(folder, change, cause):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"mine.*{cause}"):
        Model.load(folder)


@pytest.mark.parametrize("name", ["manifest.json", "encode.onnx", "hop2.onnx"])
def test_a_cut_or_missing_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(InputError, match="damaged"):
        Model.load(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match=name):
        Model.load(folder)


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(InputError, match="default, greedy"):
        Model.load("defualt")


@pytest.mark.parametrize("name", ["default", "paper"])
def test_a_shipped_model_records_the_committed_recipe(name):
    recipe = read_recipe(share_path("config", "train", f"{name}.yaml"))
    assert Model.load(name).manifest.recipe == json.loads(json.dumps(recipe.as_dict()))


def test_running_a_model_starts_no_telemetry(tmp_path):
    """ONNX Runtime's keeps a device id in the home folder."""
    code = "from gnn_planner.planner.model import Model; Model.load('default')"
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    subprocess.run([sys.executable, "-c", code], env=kept | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("Microsoft"))
