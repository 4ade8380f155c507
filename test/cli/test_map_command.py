import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from gnn_planner.cli.main import main
from gnn_planner.formats.movingai import read_map
from gnn_planner.formats.scenarios import load_scenario


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture
def rooms(tmp_path):
    """Two rooms, with a door that lies between two rows of cell centres unless the grid is shifted."""
    image = np.full((59, 72), 254, np.uint8)
    image[:20, 36] = image[28:, 36] = 0
    cv2.imwrite(str(tmp_path / "rooms.png"), image[::-1])
    (tmp_path / "rooms.yaml").write_text("image: rooms.png\nresolution: 0.05\norigin: [-1, 2, 0]\n")
    return tmp_path / "rooms.yaml"


def test_the_best_offset_is_reported_and_its_grid_written(rooms, tmp_path):
    lines = run("map", rooms, "--out", tmp_path / "out.map").output.splitlines()
    assert [line.split(" (")[0] for line in lines] == [
        "grid: 6x4 cells of 0.6 m",
        "origin: [-1.0, 2.3, 0.0]",
        "grid offset: [0.0, 0.3]",
        "connected cells: 21 of 21 free",
        "closed doorways: 0",
    ]
    assert np.argwhere(read_map(tmp_path / "out.map")).tolist() == [[0, 3], [1, 3], [3, 3]]


def test_a_closed_doorway_is_reported_and_drawn(rooms, tmp_path):
    output = run("map", rooms, "--grid-offset", 0, 0, "--out", tmp_path / "out.png").output
    assert (
        "12 of 20 free, which fall into 2 pieces" in output and "closed doorways: 1\n  1: at x = " in output
    )
    picture = cv2.imread(str(tmp_path / "out.png"))[60:].astype(int)  # below the legend
    blue, green, red = picture.transpose(2, 0, 1)
    connected_x, doorway_x, cut_off_x = (
        np.nonzero(where)[1].mean()
        for where in (green > red + 30, red > green + 150, (red > blue + 100) & (green > blue + 50))
    )
    assert connected_x < doorway_x < cut_off_x


def test_a_movingai_map_is_drawn_too(tmp_path):
    (tmp_path / "a.map").write_text("type octile\nheight 1\nwidth 4\nmap\n.@..\n")
    result = run("map", tmp_path / "a.map", "--out", tmp_path / "a.png")
    assert "connected cells: 2 of 3 free" in result.output and cv2.imread(str(tmp_path / "a.png")) is not None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--out", "rooms.png"], "would be overwritten"),
        (["--out", "rooms.jpg"], "a .png or a .map"),
        (["--out", "gone/rooms.png"], "cannot be written"),
        (["--robot-radius", "0.25"], "use 0.7 m or more"),
    ],
)
def test_bad_options_lose_nothing(words, cause, rooms, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run("map", rooms, *words)
    assert result.exit_code == 2 and cause in result.output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["walls.map", "rooms.yaml"])
def test_a_map_with_no_free_cell_is_an_error(name, rooms, tmp_path):
    (tmp_path / "walls.map").write_text("type octile\nheight 1\nwidth 2\nmap\n@T\n")
    cv2.imwrite(str(tmp_path / "rooms.png"), np.eye(60, dtype=np.uint8) * 254)
    result = run("map", tmp_path / name)
    assert result.exit_code == 2 and "no free cell" in result.output


def test_solve_plans_on_the_grid_that_the_options_give(rooms, tmp_path):
    result = run("solve", rooms, "--grid-offset", 0, 0, "--robots", 2, "--problem", tmp_path / "problem.yaml")
    assert result.exit_code == 0
    assert np.argwhere(load_scenario(tmp_path / "problem.yaml").blocked).tolist() == [
        [row, 3] for row in range(4)
    ]
