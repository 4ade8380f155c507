import json

import numpy as np
import pytest

from gnn_planner.errors import InputError
from gnn_planner.formats.movingai import read_scenario, write_scenario
from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.scenarios import load_scenario

MAP = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nTW..\n"
SCENARIO = "version 1\n0\tmy room.map\t0\t0\t0\t0\t3\t1\t3.41\n0\tmy room.map\t0\t0\t2\t1\t1\t0\t1.41\n"


def write(folder, scenario=SCENARIO, terrain=MAP):
    (folder / "my room.map").write_bytes(terrain.encode())
    (folder / "case.scen").write_bytes(scenario.encode())
    return folder / "case.scen"


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\t", "   "),
        lambda text: "\n" + text.replace("\n", " \n\n"),
        lambda text: text.swapcase(),
        lambda text: text.replace("my room", "maps\\my room").rstrip(),
    ],
)
def test_files_as_people_save_them(tmp_path, save):
    scenario = read_scenario(write(tmp_path, save(SCENARIO), save(MAP)))
    assert scenario.blocked.tolist() == [[False, False, False, True], [True, True, False, False]]
    assert (scenario.starts.tolist(), scenario.goals.tolist()) == ([[0, 0], [1, 2]], [[1, 3], [0, 1]])


@pytest.mark.parametrize(
    ("scenario", "terrain", "message"),
    [
        (SCENARIO.replace("my room", "gone"), MAP, "case.scen: its map gone.map is missing"),
        (SCENARIO.replace("\t3.41", ""), MAP, "case.scen: line 2 is not a scenario row"),
        (SCENARIO.replace("my room", "other", 1), MAP, "line 3 names a second map"),
        (SCENARIO.replace("my room", "x" * 500), MAP, "is missing"),
        ("version 1\n", MAP, "no robots"),
        (SCENARIO, MAP.replace("TW..", "TW."), "room.map: line 6 has 3 cells"),
        (SCENARIO, MAP.replace("TW..", "TW.?"), "unknown terrain '.'"),
        (SCENARIO, MAP.replace("height 2", "height 3"), "there are 2 rows"),
        (SCENARIO, MAP.replace("height 2", "height 99999999"), "each side must be"),
        (SCENARIO, "", "not a MovingAI map"),
    ],
)
def test_bad_files_name_the_file_and_the_cause(tmp_path, scenario, terrain, message):
    with pytest.raises(InputError, match=message):
        read_scenario(write(tmp_path, scenario, terrain))


def test_the_stations_of_a_league_of_robot_runners_map_are_free(tmp_path):
    assert read_scenario(write(tmp_path, terrain=MAP.replace(".GS", "EeS"))).blocked.sum() == 3


def file_away(folder, scenarios, maps):
    write(folder)
    for name, place in (("case.scen", scenarios), ("my room.map", maps)):
        (folder / place).mkdir(parents=True, exist_ok=True)
        (folder / name).rename(folder / place / name)
    return folder / scenarios / "case.scen"


@pytest.mark.parametrize(
    ("scenarios", "maps"),
    [("scen", "maps"), ("scen-random", "mapf-map"), ("scen/even", "Map"), (".", "maps")],
)
def test_the_map_is_found_in_a_folder_of_maps_nearby(tmp_path, monkeypatch, scenarios, maps):
    monkeypatch.chdir(file_away(tmp_path, scenarios, maps).parent)
    assert load_scenario("case.scen").blocked.sum() == 3


def test_two_maps_of_that_name_are_not_guessed_between(tmp_path):
    file = file_away(tmp_path, "scen", "maps")
    (tmp_path / "old_maps").mkdir()
    (tmp_path / "old_maps" / "my room.map").write_text(MAP.replace("@", "."))
    with pytest.raises(InputError, match=r"could be .* --map-file"):
        load_scenario(file)
    assert load_scenario(file, map_file=tmp_path / "old_maps" / "my room.map").blocked.sum() == 2


def test_the_first_robots_are_taken_and_no_more_than_there_are(tmp_path):
    assert read_scenario(write(tmp_path), 1).starts.tolist() == [[0, 0]]
    with pytest.raises(InputError, match="3 robots were asked for"):
        read_scenario(tmp_path / "case.scen", 3)


def test_a_scenario_drawn_on_a_bare_map_is_seeded_and_round_trips(tmp_path):
    write(tmp_path)
    drawn = load_scenario(tmp_path / "my room.map", 3, seed=1)
    write_scenario(tmp_path / "drawn.scen", load_scenario(tmp_path / "my room.map", 3, seed=1))
    read = load_scenario(tmp_path / "drawn.scen")
    assert all(
        np.array_equal(getattr(drawn, name), getattr(read, name)) for name in ("blocked", "starts", "goals")
    )


def test_a_run_record_gives_x_then_y_by_robot():
    record = json.loads(format_run_record("case", np.array([[(0, 1), (5, 5)], [(0, 2), (6, 5)]])))
    assert record == {"version": 1, "scenario": "case", "paths": [[[1, 0], [2, 0]], [[5, 5], [5, 6]]]}


@pytest.mark.parametrize(
    "text", ["a: &a [1]\nb: [*a, *a]", "a: !!python/object/apply:os.getcwd []", "[" * 9999, "3"]
)
def test_yaml_that_is_not_plain_data_is_refused(tmp_path, text):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=r"bad\.yaml"):
        read_yaml(tmp_path / "bad.yaml")
