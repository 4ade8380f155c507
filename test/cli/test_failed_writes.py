"""Full disks, closed pipes and Ctrl-C."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from gnn_planner.cli.main import main
from gnn_planner.resources import share_path

pytestmark = pytest.mark.slow
DEMO = str(share_path("config", "demo", "demo.scen"))
PROGRAM = (sys.executable, "-m", "gnn_planner")
TIMEOUT = 600  # seconds; the first run compiles
# Each ends with its output.
COMMANDS = [
    ("eval", DEMO, "--paths", "out.jsonl"),
    ("eval", DEMO, "--csv", "out.csv"),
    ("eval", DEMO, "--plot", "out.svg"),
    ("solve", DEMO, "--paths", "out.jsonl"),
    ("solve", DEMO, "--problem", "out.yaml"),
    ("solve", DEMO, "--schedule", "out.yaml"),
    ("map", DEMO, "--out", "out.map"),
    ("map", DEMO, "--out", "out.png"),
    ("replay", "run.jsonl", "--out", "out.html"),
    ("replay", "run.jsonl", "--out", "out.gif"),
]


@pytest.fixture(autouse=True)
def record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("eval", DEMO, "--paths", "run.jsonl").exit_code == 0
    return Path("run.jsonl").read_bytes()


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def run(*words):
    return CliRunner().invoke(main, words)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@contextmanager
def disk_full_at(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: f"{words[0]} {words[-2]} {words[-1]}")
def test_a_full_disk_keeps_the_earlier_file(words):
    assert run(*words).exit_code == 0
    before = contents()
    with disk_full_at(50):
        result = run(*words)
    assert contents() == before
    assert result.exit_code == 2
    assert result.output.endswith(f"error: {words[-1]}: cannot be written: File too large\n")


def test_a_disk_that_fills_midway_puts_earlier_files_back_and_leaves_whole_lines_in_new_ones(record):
    words = ("eval", DEMO, DEMO, DEMO, "--paths", "out.jsonl", "--csv", "out.csv")
    with disk_full_at(int(2.5 * len(record))):
        assert run(*words).exit_code == 2
    assert Path("out.jsonl").read_bytes() == 2 * record
    assert run(*words).exit_code == 0
    before = contents()
    with disk_full_at(int(2.5 * len(record))):
        assert run(*words).exit_code == 2
    assert contents() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_eval_keeps_its_results_so_far(stop):
    Path("run.jsonl").write_text("earlier\n")
    words = (
        "eval",
        *[DEMO] * 1000,
        "--lifelong",
        "--max-steps",
        "100",
        "--paths",
        "run.jsonl",
        "--csv",
        "rows",
    )
    with subprocess.Popen([*PROGRAM, *words]) as process:
        while not Path("rows").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
    assert json.loads(Path("run.jsonl").read_text().splitlines()[0])["scenario"] == DEMO
    assert run("eval", DEMO, "--paths", "run.jsonl").exit_code == 0
    assert sorted(contents()) == ["rows", "run.jsonl"]


def test_a_named_pipe_gets_every_record(record):
    os.mkfifo("pipe")
    with subprocess.Popen([*PROGRAM, "eval", DEMO, DEMO, "--expert", "lacam", "--paths", "pipe"]) as process:
        received = Path("pipe").read_bytes()
        process.kill()
    assert received == 2 * record


def test_dev_stdout_adds_to_the_file_that_the_shell_has_opened(record):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        subprocess.run([*PROGRAM, "eval", DEMO, "--paths", "/dev/stdout"], stdout=log, timeout=TIMEOUT)
    logged = Path("log").read_bytes()
    assert logged.startswith(b"earlier\n" + record) and b"flowtime" in logged


@pytest.mark.parametrize(
    "words",
    [
        ("eval", DEMO, "--paths", "/dev/stdout", "--plot", "out.svg"),
        ("solve", DEMO, "--schedule", "out.yaml"),
        ("map", DEMO, "--out", "out.map"),
        ("replay", "run.jsonl", "--out", "out.html"),
    ],
    ids=lambda words: words[0],
)
def test_a_closed_stdout_costs_no_file_and_is_no_failure(words, closed_pipe):
    result = subprocess.run([*PROGRAM, *words], stdout=closed_pipe, stderr=subprocess.PIPE, timeout=TIMEOUT)
    assert (result.returncode, result.stderr) == (0, b"") and Path(words[-1]).stat().st_size


def test_a_full_stdout_is_one_line_and_costs_no_file():
    with Path("/dev/full").open("w") as full:
        command = [*PROGRAM, "eval", DEMO, "--plot", "out.svg"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=TIMEOUT)
    assert (result.returncode, result.stderr) == (
        2,
        "error: stdout: cannot be written: No space left on device\n",
    )
    assert Path("out.svg").stat().st_size
