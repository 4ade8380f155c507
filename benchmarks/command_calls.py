"""The rows of commands.py that run within one process. With no argument it lists them.

    python benchmarks/command_calls.py [ROW]

A row takes a size, makes its input, and returns the call to time. It runs first on a tiny input, which loads
the modules and kernels. That is its start-up, and the two sizes that follow are timed without it.
"""

import functools
import json
import math
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import gnn_planner as gp
from gnn_planner.cli.main import main as gnn_planner
from gnn_planner.formats.libmrp import write_problem
from gnn_planner.formats.movingai import write_scenario
from gnn_planner.world.maps import random_map, room_map
from gnn_planner.world.scenario import Scenario, draw_scenario

Call = Callable[[], object]
_TINY = 0.05  # of the small size
_ENOUGH = 4.0  # CPU seconds after which a row begins no further pass


def scenario(cells: int, robots: int, seed: int = 0) -> Scenario:
    """A square map with 10% obstacles."""
    side, rng = math.isqrt(cells), np.random.default_rng(seed)
    return draw_scenario("generated", random_map(side, side, 0.1, rng), robots, rng)


def command(*arguments: object) -> Call:
    return functools.partial(gnn_planner, list(map(str, arguments)), standalone_mode=False)


def on_cases(line: str, *, cases: int = 1, cells: int = 400, robots: int = 10) -> Call:
    files = [Path(f"case{seed}.scen") for seed in range(cases)]
    for seed, file in enumerate(files):
        write_scenario(file, scenario(cells, robots, seed))
    return command(*line.split(), *files)


def load_yaml(robots: int) -> Call:
    write_problem(Path("problem.yaml"), scenario(6 * robots, robots))
    return functools.partial(gp.load_scenario, "problem.yaml")


def load_scen(robots: int) -> Call:
    write_scenario(Path("case.scen"), scenario(6 * robots, robots))
    return functools.partial(gp.load_scenario, "case.scen")


def train(cases: int) -> Call:
    recipe = {"rounds": 1, "cases": cases, "samples": 200 * cases, "batch": 128, "validation_cases": cases}
    Path("recipe.yaml").write_text(json.dumps(recipe))
    return command("train", "recipe.yaml", "--out", f"model{cases}")


def lay_grid(out: str, pixels: int) -> Call:
    """A Nav2 map of rooms at 5 cm a pixel, with doors 0.55 m wide."""
    side = math.isqrt(pixels)
    walls = room_map(side // 11 + 1, side // 11 + 1, 0.15, np.random.default_rng(0))
    shades = np.where(walls, np.uint8(0), np.uint8(254)).repeat(11, axis=0).repeat(11, axis=1)[:side, :side]
    Path("rooms.pgm").write_bytes(f"P5 {side} {side} 255\n".encode() + shades.tobytes())
    keys = {"image": "rooms.pgm", "resolution": 0.05, "origin": [0, 0, 0], "negate": 0}
    Path("rooms.yaml").write_text(json.dumps(keys | {"free_thresh": 0.25, "occupied_thresh": 0.65}))
    return command("map", "rooms.yaml", "--out", out)


def replay(out: str, *, robots: int = 20, steps: int = 50, cells: int = 4096) -> Call:
    on_cases(f"eval --lifelong --max-steps {steps} --paths run.jsonl", cells=cells, robots=robots)()
    return command("replay", "run.jsonl", "--out", out)


def make_scenario(robots: int) -> Call:
    case = scenario(6 * robots, robots)
    return functools.partial(gp.make_scenario, case.blocked, case.starts, case.goals)


def step_planner(robots: int) -> Call:
    case = scenario(40 * robots, robots)
    planner, cells = gp.FleetPlanner(case), case.starts.copy()
    return lambda: [np.add(cells, gp.MOVES[planner.step(cells)], out=cells) for _ in range(30)]


def set_goals(cells: int) -> Call:
    case = scenario(cells, 100)
    planner = gp.FleetPlanner(case)
    return lambda: [planner.set_goal(robot, goal) for robot, goal in enumerate(case.starts)]


def set_walls(cells: int) -> Call:
    case = scenario(cells, 100)
    planner, open_floor = gp.FleetPlanner(case), np.zeros_like(case.blocked)
    return lambda: [planner.set_walls(walls) for walls in (open_floor, case.blocked)]


def check_paths(check: Callable[[Scenario, np.ndarray], object], steps: int) -> Call:
    case = scenario(4096, 200)
    paths = gp.run(case, max_steps=25, lifelong=True).paths
    return functools.partial(check, case, np.resize([*paths, *paths[::-1]], (steps, *paths.shape[1:])))


# A name ends in the small size and what it counts.
ROWS: dict[str, Callable[[int], Call]] = {
    "eval --csv --paths: 50 cases": lambda n: on_cases("eval --csv out.csv --paths out.jsonl", cases=n),
    "eval --plot: 20 cases": lambda n: on_cases("eval --plot out.png", cases=n),
    "eval --expert cbs: 20 cases": lambda n: on_cases("eval --expert cbs", cases=n),
    "eval: 200 robots": lambda n: on_cases("eval --max-steps 50", cells=40_000, robots=n),
    "eval: 100,000 cells": lambda n: on_cases("eval --max-steps 50", cells=n, robots=50),
    "eval --no-map: 10,000 cells": lambda n: on_cases("eval --no-map --max-steps 50", cells=n, robots=50),
    "eval --uav: 10,000 cells": lambda n: on_cases("eval --uav --max-steps 50", cells=n, robots=50),
    "eval --lifelong: 200 steps": lambda n: on_cases(
        f"eval --lifelong --max-steps {n}", cells=1024, robots=50
    ),
    "eval --loss 0.2: 20 robots": lambda n: on_cases("eval --loss 0.2 --max-steps 8", cells=40 * n, robots=n),
    "solve --solver lacam: 50 robots": lambda n: on_cases("solve --solver lacam", cells=10_000, robots=n),
    "solve --solver ecbs: 50 cases": lambda n: on_cases("solve --solver ecbs", cases=n, robots=20),
    "solve --solver cbs: 50 cases": lambda n: on_cases("solve --solver cbs", cases=n),
    "train: 20 cases, and their samples": train,
    "map to PNG: 1,000,000 pixels": functools.partial(lay_grid, "out.png"),
    "map to MovingAI: 1,000,000 pixels": functools.partial(lay_grid, "out.map"),
    "replay to HTML: 100 steps": lambda n: replay("out.html", steps=n),
    "replay to HTML: 50 robots": lambda n: replay("out.html", robots=n),
    "replay to GIF: 100 steps": lambda n: replay("out.gif", steps=n),
    "replay to GIF: 50 robots": lambda n: replay("out.gif", robots=n),
    "load_scenario, MovingAI: 1,000 robots": load_scen,
    "load_scenario, YAML: 1,000 robots": load_yaml,
    "make_scenario: 1,000 robots": make_scenario,
    "run: 100 robots": lambda n: functools.partial(gp.run, scenario(16_384, n), max_steps=50),
    "FleetPlanner: 100 robots": lambda n: functools.partial(gp.FleetPlanner, scenario(16_384, n)),
    "step, 30 times: 100 robots": step_planner,
    "set_goal, 100 times: 20,000 cells": set_goals,
    "set_walls, twice: 20,000 cells": set_walls,
    "score_paths: 1,000 steps": lambda n: check_paths(
        lambda case, paths: gp.score_paths(paths, case.goals), n
    ),
    "find_violations: 1,000 steps": lambda n: check_paths(gp.find_violations, n),
}


def prepare(row: str, scale: float) -> Call:
    small = int(re.search(r": ([\d,]+)", row)[1].replace(",", ""))
    return ROWS[row](max(2, round(scale * small)))


def time_call(call: Call) -> tuple[float, float]:
    """CPU seconds, and the process's peak megabytes meanwhile."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    began = time.process_time()
    call()
    seconds = time.process_time() - began
    return seconds, int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def measure(row: str) -> dict[str, object]:
    """Each size's least time over up to three passes, and its memory in the first."""
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(row, _TINY)()
        start, passes = time.process_time(), []
        while len(passes) < 3 and time.process_time() < start + _ENOUGH:
            passes.append([time_call(prepare(row, scale)) for scale in (1, 10)])
    small, large = ((min(size)[0], size[0][1]) for size in zip(*passes, strict=True))
    return {"start": start, "small": small, "large": large}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])) if sys.argv[1:] else "\n".join(ROWS))
