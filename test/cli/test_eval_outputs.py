import csv
import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from gnn_planner.cli.eval_plot import draw_results
from gnn_planner.cli.eval_results import describe, group_by_team_size
from gnn_planner.cli.main import main
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner.settings import Settings
from gnn_planner.resources import share_path
from gnn_planner.simulation.evaluation import Trial, evaluate
from gnn_planner.simulation.floor.faults import Faults

DEMO = str(share_path("config", "demo", "demo.scen"))


def run_eval(*arguments, status=0):
    result = CliRunner().invoke(main, ["eval", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output.splitlines()


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_csv_has_a_row_a_case_and_no_formulas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(share_path("config", "demo", "demo.map"), tmp_path)
    names = ['=SUM(1,"2").scen', "@a.scen", " +b.scen", 'c,"d"\n.scen']
    for name in names:
        shutil.copy(DEMO, name)
    table = run_eval(*names, "--expert", "cbs", "--csv", "out.csv")
    rows = read_rows(tmp_path / "out.csv")
    assert [row["scenario"] for row in rows] == [*(f"./{name}" for name in names[:3]), names[3]]
    assert table[2].split()[4] == f"{rows[0]['flowtime']}.0"
    assert rows[0]["solved"] == "1" and 0 < int(rows[0]["expert_flowtime"]) <= int(rows[0]["flowtime"])


def test_lifelong_figures_agree_with_the_recorded_run_in_any_number_of_jobs(tmp_path):
    options = (DEMO, DEMO, "--lifelong", "--max-steps", 120)
    table = run_eval(*options, "--csv", tmp_path / "out.csv", "--paths", tmp_path / "out.jsonl")
    record = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    arrivals = [[step for step, robot, *_ in record["goal_changes"] if robot == own] for own in range(10)]
    goals, gap = sum(map(len, arrivals)), max(np.diff([0, *steps, 120]).max() for steps in arrivals)
    row = read_rows(tmp_path / "out.csv")[0]
    assert (int(row["goals"]), int(row["longest_gap"])) == (goals, gap) and goals > 50
    assert table[2].split()[2:7] == ["120", "0", f"{goals}.0", f"{goals / 120:.3f}", str(gap)]
    assert run_eval(*options, "--jobs", 2) == table


@pytest.mark.parametrize("mode", [(), ("--lifelong", "--max-steps", 40)])
def test_a_uav_takes_the_place_of_the_map(tmp_path, mode):
    records = []
    for option in ("--uav", "--no-map"):
        run_eval(DEMO, *mode, option, "--paths", tmp_path / "out.jsonl")
        records.append(json.loads((tmp_path / "out.jsonl").read_text()))
    assert not records[0]["settings"]["prior_map"] and records[0]["paths"] != records[1]["paths"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (["--lifelong", "--loss", 0.1], "simulated floor"),
        (["--uav", "--crash", 1], "simulated floor"),
        (["--lifelong", "--expert", "cbs"], "one goal a robot"),
        (["--lifelong", "--robots", 30, "--max-steps", 1_000_000], "past the limit"),
        (["--plot", "out.txt"], ".png"),
        (["--plot", "missing/out.png"], "cannot be written"),
        (["--paths", "out.csv"], "another output"),
        (["--cell-size", 0.2], "too small"),
    ],
)
def test_a_refusal_is_one_line_and_keeps_the_csv(tmp_path, monkeypatch, bad, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out.csv").write_text("earlier")
    (line,) = run_eval(share_path("config", "demo", "demo.map"), "--csv", "out.csv", *bad, status=2)
    assert cause in line and (tmp_path / "out.csv").read_text() == "earlier"


def test_a_plot_never_replaces_the_maps_own_image(tmp_path):
    image = cv2.imencode(".png", np.full((100, 100), 254, np.uint8))[1].tobytes()
    (tmp_path / "hall.png").write_bytes(image)
    keys = "resolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\nfree_thresh: 0.25\noccupied_thresh: 0.65"
    (tmp_path / "hall.yaml").write_text(f"image: hall.png\n{keys}")
    (line,) = run_eval(tmp_path / "hall.yaml", "--plot", tmp_path / "hall.png", status=2)
    assert "already an input" in line and (tmp_path / "hall.png").read_bytes() == image
    run_eval(tmp_path / "hall.yaml", "--cell-size", 0.5, "--grid-offset", 0, 0, "--paths", tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text())["map"]["width"] == 10


@pytest.mark.parametrize(("name", "magic"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_the_plots_format_follows_its_name(tmp_path, name, magic):
    run_eval(DEMO, "--max-steps", 2, "--expert", "cbs", "--plot", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic)


def plot(**options):
    trial = Trial(settings=Settings(), **options)
    outcomes = list(evaluate([load_scenario(DEMO, 10), load_scenario(DEMO, 4)], trial))
    groups = group_by_team_size([describe(outcome, trial) for outcome in outcomes])
    course, marks = draw_results(groups, trial).axes
    return outcomes[::-1], course, [y for dots in marks.collections for _, y in dots.get_offsets()]


@pytest.mark.parametrize("options", [{}, {"max_steps": 12}, {"faults": Faults(crashes=1)}])
def test_the_plot_shows_who_is_home_and_what_each_case_cost(options):
    outcomes, course, marks = plot(**options)
    for robots, outcome, line, mark in zip((4, 10), outcomes, course.lines, marks, strict=True):
        assert line.get_ydata()[[0, -1]].tolist() == [0, 100 * outcome.score.home / robots]
        assert mark == outcome.score.cost / robots


def test_the_lifelong_plot_shows_every_goal_and_the_gaps():
    outcomes, course, marks = plot(lifelong=True, max_steps=70)
    for outcome, stairs, mark in zip(outcomes, course.patches, marks, strict=True):
        rates, edges, _ = stairs.get_data()
        assert rates @ np.diff(edges) == pytest.approx(outcome.tally.goals)
        assert mark == outcome.tally.longest_gap


def test_a_faulty_run_says_how_far_it_has_got():
    notes = []
    list(evaluate([load_scenario(DEMO, 3)], Trial(settings=Settings(), faults=Faults()), note=notes.append))
    assert notes[0] == "second 1, 3 robots under way" and notes[-1].endswith(
        ("1 robots under way", "0 robots under way")
    )


@pytest.mark.slow
def test_one_long_case_shows_its_steps_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "gnn_planner", "eval", DEMO, "--lifelong", "--max-steps", "3000"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # the terminal closes with the command
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0 and b" of 3000, " in shown
