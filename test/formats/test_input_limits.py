from pathlib import Path

import pytest

from gnn_planner.errors import InputError
from gnn_planner.fleet.fleet_file import read_fleet
from gnn_planner.formats.libmrp import read_schedule
from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.formats.text import read_text
from gnn_planner.learning.recipe import read_recipe

ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize("reader", [load_scenario, read_schedule, read_fleet, read_recipe])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ALIAS_BOMB, "line 2: .* aliases"),
        ("a: " + "[" * 100, "deeper than the limit of 32"),
        ("#" * (2 * 2**20 + 1), "limit of 2 MiB"),
        ("a: !!python/object/apply:os.getcwd []", "tags"),
        ("a: 1\nA: 2", "a is given twice"),
        ("a:\n\tb: 1", "line 2: .* spaces, not tabs"),
        ("a: 1\n---\nb: 2", "one document"),
        ("a: \0", "not valid YAML"),
        ("a:\xa01\nb: 2", "no-break spaces"),
    ],
    ids=range(9),
)
def test_every_yaml_reader_refuses(reader, text, cause, tmp_path):
    (tmp_path / "bad.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        reader(tmp_path / "bad.yaml")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("many.yaml", "a: [" + "1," * 500_000 + "]", "limit of 500,000 values"),
        ("lines.map", "x\n" * 500_001, "limit of 500,000 lines"),
        ("wide.map", "type octile\nheight 9\nwidth 999999999\nmap\n", "1 to 2048 cells"),
        ("wide.yaml", "map: {dimensions: [99999, 99999], obstacles: []}\nagents: []", "1 to 2048 cells"),
        ("crowd.scen", "0 a.map 1 1 0 0 0 0 0\n" * 20_001, "limit of 20000 robots"),
    ],
    ids=range(5),
)
def test_a_scenario_past_a_limit_is_refused(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        load_scenario(tmp_path / name)


def test_an_endless_file_is_refused():
    with pytest.raises(InputError, match="limit of 16 MiB"):
        read_text(Path("/dev/zero"))


def test_yaml_scalars_are_read_as_people_mean_them(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "---\nValues: [010, 1e-3, -.5, no, TRUE, ~, '7', 1:30, 2024-01-01]\n---\n"
    )
    assert read_yaml(tmp_path / "a.yaml") == {
        "values": [10, 0.001, -0.5, "no", True, None, "7", "1:30", "2024-01-01"]
    }
