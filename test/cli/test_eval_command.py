import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from gnn_planner.cli.main import main
from gnn_planner.resources import share_path

DEMO = str(share_path("config", "demo", "demo.scen"))


def run_eval(*arguments):
    result = CliRunner().invoke(main, ["eval", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output.splitlines()


def test_the_table_and_the_paths(tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier\n")
    titles, _, row = run_eval(DEMO, DEMO, "--robots", 4, "--expert", "cbs", "--paths", tmp_path / "out.jsonl")
    assert "flowtime increase" in titles
    assert row.split()[:4] == ["4", "2", "100.0%", "0"] and 0 <= float(row.split()[-1].rstrip("%")) < 10
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert first == second and first["scenario"] == DEMO and len(first["paths"]) == 4


def test_an_unsolved_case_is_named_and_not_compared_with_the_expert():
    _, _, row, last = run_eval(DEMO, "--max-steps", 2, "--expert", "cbs")
    assert row.split()[-2:] == ["0", "-"] and last.startswith(f"unsolved: {DEMO}")


def test_a_faulty_radio_gives_the_same_result_in_any_number_of_jobs():
    options = (DEMO, DEMO, "--robots", 5, "--loss", 0.3, "--delay-ms", 200, "--crash", 1)
    lines = run_eval(*options)
    row = lines[2].split()
    assert row[2:4] == ["100.0%", "0"] and row[-3:] == ["8", "2", "0"]  # home, dead, cut off
    assert run_eval(*options, "--jobs", 2) == lines


@pytest.mark.parametrize(
    "option",
    ["--max-speed 0.5", "--pose-error 0.03", "--latency-ms 200", "--people 1", "--posts 3", "--blind"],
)
def test_each_option_of_the_floor_selects_it(option):
    titles, _, row, *_ = run_eval(DEMO, "--robots", 2, "--max-steps", 3, *option.split())
    assert "cut off" in titles and row.split()[3] == "0"


def test_a_nav2_map_is_driven_on_in_worker_processes(tmp_path):
    pixels = np.full((80, 80), 254, np.uint8)
    pixels[37:41, 20:45] = 0
    cv2.imwrite(str(tmp_path / "hall.png"), pixels)
    keys = "resolution: 0.05\norigin: [1, 2, 0]\nnegate: 0\nfree_thresh: 0.25\noccupied_thresh: 0.65"
    (hall := tmp_path / "hall.yaml").write_text(f"image: hall.png\n{keys}")
    row = run_eval(hall, hall, "--robots", 2, "--max-speed", 0.5, "--jobs", 2)[2]
    assert row.split()[:4] == ["2", "2", "100.0%", "0"]


@pytest.mark.parametrize(
    "bad", [["gone.scen"], ["--model", "gone"], ["--robots", "11"], ["--r-comm", "nan"], ["--crash", "11"]]
)
def test_bad_input_gives_one_line_and_keeps_the_paths_file(tmp_path, bad):
    (tmp_path / "out.jsonl").write_text("earlier")
    result = CliRunner().invoke(main, ["eval", DEMO, *bad, "--paths", str(tmp_path / "out.jsonl")])
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize("name", ["first.scen", "first.yaml"])
def test_a_scenario_is_never_taken_for_the_paths_file(tmp_path, name):
    (tmp_path / name).write_text("earlier")
    assert CliRunner().invoke(main, ["eval", "--paths", str(tmp_path / name), DEMO]).exit_code == 2
    assert (tmp_path / name).read_text() == "earlier"


def test_eval_imports_neither_ros_nor_torch():
    script = f"""
import sys
from gnn_planner.cli.main import main
main(["eval", {DEMO!r}], standalone_mode=False)
sys.exit(bool({{"torch", "rclpy"}} & set(sys.modules)))
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=600)
