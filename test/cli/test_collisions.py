"""The planners never collide, so these tests break one: robot 1 is sent wherever robot 0 goes."""

import importlib
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from gnn_planner.cli.main import main
from gnn_planner.driving.commands import Velocity
from gnn_planner.resources import share_path
from gnn_planner.robot.wheeled import WheeledRobot

DEMO = str(share_path("config", "demo", "demo.scen"))


@pytest.fixture
def break_planner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def collide(result):
        if isinstance(result, list):
            return list(map(collide, result))
        paths = result.paths.copy()
        paths[1:, 1] = paths[1:, 0]
        return result._replace(paths=paths) if isinstance(result, tuple) else replace(result, paths=paths)

    def apply(module_name, name):
        module = importlib.import_module(f"gnn_planner.{module_name}")
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, **options: collide(real(*given, **options)))

    return apply


def run(command, words):
    return CliRunner().invoke(main, [command, DEMO, "--robots", "2", *words.split()], catch_exceptions=False)


@pytest.mark.parametrize(
    ("mode", "module", "planner"),
    [
        ("", "evaluation", "run_scenarios"),
        ("--uav", "evaluation", "run_scenarios"),
        ("--lifelong --max-steps 9", "evaluation", "run_lifelong"),
    ],
)
def test_eval_exits_with_1_and_still_writes_its_files(mode, module, planner, break_planner):
    break_planner(f"simulation.{module}", planner)
    result = run("eval", f"{mode} --paths run --csv rows --plot plot.svg")
    assert result.exit_code == 1 and f"collided: {DEMO}" in result.output
    assert all(Path(name).stat().st_size for name in ("run", "rows", "plot.svg"))


def test_a_contact_on_the_simulated_floor_is_a_collision(monkeypatch):
    monkeypatch.setattr(WheeledRobot, "steer", lambda self, now: Velocity(1.0))
    result = run("eval", "--loss 0 --max-steps 30")
    assert result.exit_code == 1 and f"collided: {DEMO}" in result.output
    assert "robot 0 and wall after" in result.output


def test_solve_exits_with_1_and_still_writes_its_files(break_planner):
    break_planner("cli.solve", "solve")
    result = run("solve", "--paths run --schedule paths.yaml")
    assert result.exit_code == 1 and f"collided: {DEMO}: robot 1" in result.output
    assert all(Path(name).stat().st_size for name in ("run", "paths.yaml"))


def test_an_expert_that_collides_is_no_reference(break_planner):
    break_planner("simulation.evaluation", "solve")
    assert run("eval", "--expert lacam").output.split()[-2:] == ["0", "-"]
