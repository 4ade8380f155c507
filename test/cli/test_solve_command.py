import json

import numpy as np
import pytest
from click.testing import CliRunner

from gnn_planner.cli.main import main
from gnn_planner.formats.libmrp import read_schedule
from gnn_planner.formats.movingai import write_scenario
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.world.scenario import Scenario
from gnn_planner.world.validator import find_violations


def corridor(tmp_path, name, niche):
    """Two robots swap ends of a corridor, which only a niche makes possible."""
    blocked = np.array([[0, 0, 0], [1, not niche, 1]])
    write_scenario(tmp_path / name, Scenario(name, blocked, [(0, 0), (0, 2)], [(0, 2), (0, 0)]))
    return tmp_path / name


def run(*arguments):
    return CliRunner().invoke(main, ["solve", *map(str, arguments)])


@pytest.mark.parametrize("solver", ["cbs", "ecbs", "lacam"])
def test_it_prints_the_cost_and_writes_yaml(tmp_path, solver):
    problem, schedule = tmp_path / "problem.yaml", tmp_path / "schedule.yaml"
    scenario = corridor(tmp_path, "easy.scen", niche=True)
    result = run(scenario, "--solver", solver, "--problem", problem, "--schedule", schedule)
    assert result.exit_code == 0
    assert result.stdout.splitlines()[-1].split()[:4] == ["2", "1", "1", "7"]
    assert find_violations(load_scenario(problem), read_schedule(schedule)) == []
    assert np.array_equal(read_schedule(schedule)[-1], load_scenario(problem).goals)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_unsolvable_case_exits_with_1_and_the_rest_are_kept(tmp_path, jobs):
    files = corridor(tmp_path, "stuck.scen", niche=False), corridor(tmp_path, "easy.scen", niche=True)
    result = run(*files, "--solver", "cbs", "--jobs", jobs, "--paths", tmp_path / "run.jsonl")
    assert result.exit_code == 1
    assert f"unsolved: {files[0]}: no solution exists" in result.stdout
    record = json.loads((tmp_path / "run.jsonl").read_text())
    assert record["scenario"] == str(files[1])
    assert [path[-1] for path in record["paths"]] == [[2, 0], [0, 0]]


def test_bad_input_exits_with_2_and_loses_nothing(tmp_path):
    scenario, kept = corridor(tmp_path, "easy.scen", niche=True), tmp_path / "kept.jsonl"
    kept.write_text("earlier run")
    before = scenario.read_text()
    for arguments in (
        [tmp_path / "missing.yaml"],
        ["--schedule", scenario],
        ["--schedule", tmp_path / "missing" / "out.yaml"],
        [scenario, "--schedule", tmp_path / "out.yaml"],
        ["--time-limit", "nan"],
    ):
        assert run(scenario, "--paths", kept, *arguments).exit_code == 2
    assert (scenario.read_text(), kept.read_text()) == (before, "earlier run")
