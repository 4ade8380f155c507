import json
import shutil

import numpy as np
import pytest

from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.resources import share_path
from gnn_planner.simulation.batch.lockstep import run_scenarios


@pytest.fixture(params=["map", "wall", "start", "goal", "unreachable", "model"])
def bad_input(request, write_scenario, tmp_path):
    """A scenario, a model, and the file and the cause that the error must name."""
    if request.param == "model":
        model = shutil.copytree(share_path("models", "default"), tmp_path / "broken")
        (model / "encode.onnx").write_bytes((model / "encode.onnx").read_bytes()[:100])
        return write_scenario((0, 0, 1, 0)), str(model), str(model), "damaged"
    robots, map_name, cause = {
        "map": ([(0, 0, 1, 0)], "gone.map", "gone.map is missing"),
        "wall": ([(4, 1, 1, 0)], "room.map", "on a wall"),
        "start": ([(0, 0, 1, 0), (0, 0, 2, 0)], "room.map", "same start"),
        "goal": ([(0, 0, 2, 0), (1, 0, 2, 0)], "room.map", "same goal"),
        "unreachable": ([(0, 0, 21, 0)], "room.map", "unreachable"),
    }[request.param]
    scenario = write_scenario(*robots, map_name=map_name)
    return scenario, "default", scenario, cause


@pytest.fixture
def equals_eval():
    def check(paths_file, scenario_file, **settings):
        (run,) = run_scenarios([load_scenario(scenario_file)], Model.load("default"), Settings(**settings))
        expected = json.loads(format_run_record(scenario_file, run.paths))
        assert np.array(expected["paths"]).shape[1] > 1
        return json.loads(paths_file.read_text()).items() >= expected.items()  # it has the map too

    return check
