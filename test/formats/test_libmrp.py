import numpy as np
import pytest
import yaml

from gnn_planner.errors import InputError
from gnn_planner.formats.libmrp import read_schedule, write_problem, write_schedule
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario

PROBLEM = """\
map:
  dimensions: [4, 2]
  obstacles:
    - [3, 1]
agents:
  - {name: left, start: [0, 1], goal: [3, 0]}
  - {name: right, start: [2, 0], goal: [1, 1]}
"""


def saved(tmp_path, text, name="case.yaml"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        PROBLEM,
        "\ufeff" + PROBLEM.replace("\n", "\r\n"),
        PROBLEM.replace("- [3, 1]", "- !!python/tuple [3, 1]"),
        PROBLEM.replace("[0, 1]", "[0.0, 1.0]"),
    ],
)
def test_x_is_the_column(tmp_path, text):
    scenario = load_scenario(saved(tmp_path, text, "case.YML"))
    assert scenario.blocked.astype(int).tolist() == [[0, 0, 0, 0], [0, 0, 0, 1]]
    assert scenario.starts.tolist() == [[1, 0], [0, 2]]
    assert scenario.goals.tolist() == [[0, 3], [1, 1]]


def test_robots_takes_the_first_agents(tmp_path):
    assert load_scenario(saved(tmp_path, PROBLEM), 1).goals.tolist() == [[0, 3]]
    with pytest.raises(InputError, match="3 robots were asked for"):
        load_scenario(saved(tmp_path, PROBLEM), 3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("agents", "robots", "not a libMultiRobotPlanning problem"),
        ("[4, 2]", "[4]", "'dimensions' must be two whole numbers"),
        ("[4, 2]", "[4, 200000]", "each side must be"),
        ("obstacles", "obstacle", "needs a list of 'obstacles'"),
        ("[3, 1]", "[-1, 1]", r"obstacle \(x=-1, y=1\) is off the 4x2 map"),
        ("[0, 1]", "[0.5, 1]", "agent 0's 'start'"),
        ("[0, 1]", "[.nan, 1]", "agent 0's 'start'"),
        ("[0, 1]", "[4294967296, 1]", "agent 0's 'start'"),
        ("goal: [1, 1]", "potentialGoals: [[1, 1]]", "agent 1's 'goal'"),
        ("goal: [1, 1]", "goal: [3, 0]", "the same goal"),
    ],
)
def test_a_bad_problem_names_its_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load_scenario(saved(tmp_path, PROBLEM.replace(old, new)))


@pytest.mark.parametrize("density", [0, 0.3])
def test_a_problem_survives_writing(tmp_path, density):
    rng = np.random.default_rng(0)
    scenario = draw_scenario("drawn", random_map(7, 11, density, rng), 5, rng)
    write_problem(tmp_path / "out.yaml", scenario)
    again = load_scenario(tmp_path / "out.yaml")
    for field in ("blocked", "starts", "goals"):
        assert np.array_equal(getattr(again, field), getattr(scenario, field))


def test_a_schedule_survives_writing(tmp_path):
    paths = np.array([[(0, 0), (2, 5)], [(0, 1), (2, 4)], [(1, 1), (2, 4)]], np.int32)
    write_schedule(tmp_path / "out.yaml", paths, 0.25)
    content = yaml.safe_load((tmp_path / "out.yaml").read_text())
    assert content["statistics"] == {"cost": 3, "makespan": 2, "runtime": 0.25}
    assert content["schedule"]["agent1"] == [{"x": 5, "y": 2, "t": 0}, {"x": 4, "y": 2, "t": 1}]
    assert np.array_equal(read_schedule(tmp_path / "out.yaml"), paths)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PROBLEM, "not a libMultiRobotPlanning schedule"),
        ("schedule: {agent0: []}", "one state for each step"),
        ("schedule: {agent0: [{x: 0, y: 0, t: 0}, {x: 1, y: 0, t: 2}]}", "one state for each step"),
        ("schedule: {agent0: [{x: 0, t: 0}]}", "agent0 at t = 0"),
    ],
)
def test_a_bad_schedule_names_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_schedule(saved(tmp_path, text))
