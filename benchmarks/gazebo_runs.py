"""Robots and the UAV in Gazebo, with no prior map. Does everyone get home, touching nothing?

    python benchmarks/gazebo_runs.py runs/gazebo [CASE...]
    python benchmarks/gazebo_runs.py runs/bookstore --map bookstore.yaml

With --map, six robots that know that Nav2 map cross it with drifting pose error, and no UAV.
Each case adds a line to results.jsonl in that folder, and keeps its world, logs and run record there.
Cases that have a line are not run again. Linux only.
"""

import argparse
import json
import os
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from swarm_runs import running

from gnn_planner.bringup.gazebo_backend import FOOTPRINT, prepare_gazebo
from gnn_planner.bringup.hardware_backend import member_processes
from gnn_planner.bringup.run_options import GazeboOptions
from gnn_planner.bringup.simulated_run import prepare_simulation
from gnn_planner.formats.movingai import write_scenario
from gnn_planner.formats.run_record import parse_run_record
from gnn_planner.planner.settings import Settings
from gnn_planner.resources import share_path
from gnn_planner.world.maps import MAP_GENERATORS
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.validator import find_violations

SIDE = FOOTPRINT + 6  # cells; the UAV has to fly to see it all
DENSITY, ROBOTS = 0.2, 6
MAP_SEEDS = 3
KINDS = ("random", "maze")  # by turns
PROGRESS = r"(?P<time>[\d.]+) s: "
RESULT = (
    r"(?P<home>\d+) of (?P<robots>\d+) robots home after (?P<steps>\d+) steps "
    r"\((?P<simulated_s>[\d.]+) s simulated in (?P<wall_s>[\d.]+) s\): "
    r"cost (?P<cost>\d+), (?P<collisions>\d+) collisions"
)


@dataclass(frozen=True)
class Case:
    seed: int
    demo: bool = False  # ten robots on the demo map, in place of a drawn arena
    map: Path | None = None  # a known map, in place of a drawn arena and the UAV
    options: GazeboOptions = field(default_factory=GazeboOptions)
    uav_dies_at: float | None = None  # simulated seconds


CASES = {f"arena-{seed}": Case(seed) for seed in range(10)} | {
    "demo": Case(0, demo=True),
    "box": Case(10, options=GazeboOptions(box_at=6.0)),
    "uav-dies": Case(11, uav_dies_at=3.0),
    "noise": Case(12, options=GazeboOptions(off_centre=True, pose_noise=0.03)),
}


def map_cases(file: Path, pose_noise: float) -> dict[str, Case]:
    options = GazeboOptions(robots=ROBOTS, off_centre=True, pose_noise=pose_noise)
    return {f"{file.stem}-{seed}": Case(seed, map=file, options=options) for seed in range(MAP_SEEDS)}


def write_arena(folder: Path, seed: int) -> Path:
    rng, path = np.random.default_rng(seed), folder / "arena.scen"
    blocked = MAP_GENERATORS[KINDS[seed % len(KINDS)]](SIDE, SIDE, DENSITY, rng)
    write_scenario(path, draw_scenario(path.name, blocked, ROBOTS, rng))
    return path


def run_case(case: Case, folder: Path, max_steps: int, speed: float) -> dict:
    folder.mkdir(parents=True, exist_ok=True)
    file = case.map or (
        share_path("config", "demo", "demo.scen") if case.demo else write_arena(folder, case.seed)
    )
    settings, record = Settings(seed=case.seed, prior_map=bool(case.map)), folder / "run.jsonl"
    given = {"scenario": file, "settings": settings, "max_steps": max_steps, "paths": record, "speed": speed}
    run = prepare_simulation(replace(case.options, uav=not case.map, **given), os.getpid())
    fleet, fleet_file, world = prepare_gazebo(run, folder)
    events, outcome = [], None
    with running(world + member_processes(fleet_file, fleet, None, run.supervisor)) as swarm:
        referee, *_, uav = swarm.children
        for line in referee.stdout:
            print(f"  {line}", end="", file=sys.stderr)
            progress = re.match(PROGRESS, line)
            if match := re.search(RESULT, line):
                outcome = {name: json.loads(text) for name, text in match.groupdict().items()}
            elif not re.match(r"Starting|waiting|Gazebo is|.* home$", line):
                events.append(line.strip())
            if (
                case.uav_dies_at
                and progress
                and float(progress["time"]) >= case.uav_dies_at
                and uav.poll() is None
            ):
                uav.kill()
                uav.wait()
                events.append(f"{progress[0]}the UAV's process is killed")
        passed = referee.wait() == 0
        ended = sum(child.poll() is not None for child in swarm.children[1:])
    if outcome is None:
        raise SystemExit(f"the referee gave no result; the logs are in {folder}")
    legal = not find_violations(run.scenario, parse_run_record(str(record), record.read_text()).paths)
    # A case in which the trouble never came, or other trouble did, has not shown what it is for.
    as_planned = ended == bool(case.uav_dies_at) and (
        case.options.box_at is None or any("a box is at" in event for event in events)
    )
    return {"passed": passed and legal and as_planned, "legal": legal, **outcome, "events": events}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; all by default")
    parser.add_argument("--map", type=Path, help="a Nav2 map. Its cases are NAME-0 and so on, by seed")
    parser.add_argument("--pose-noise", type=float, default=0.05, help="metres of drift, with --map")
    parser.add_argument("--max-steps", type=int, default=200, help="the time limit, at 2.5 s a step")
    parser.add_argument("--speed", type=float, default=1.0, help="the most simulated seconds a second")
    arguments = parser.parse_args()
    cases = map_cases(arguments.map, arguments.pose_noise) if arguments.map else CASES
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")

    results_file, chosen = arguments.folder / "results.jsonl", arguments.cases or list(cases)
    lines = results_file.read_text().splitlines() if results_file.exists() else []
    results = {result["case"]: result for result in map(json.loads, lines)}
    for name in chosen:
        if name not in results:
            print(name, file=sys.stderr)
            results[name] = {"case": name} | run_case(
                cases[name], arguments.folder / name, arguments.max_steps, arguments.speed
            )
            with results_file.open("a") as output:
                print(json.dumps(results[name]), file=output)

    print("| Case | Passed | Home | Contacts | Simulated s | Real-time factor |\n|---|---|---|---|---|---|")
    for result in map(results.get, chosen):
        cells = (
            result["case"],
            "yes" if result["passed"] else "no",
            f"{result['home']} of {result['robots']}",
            result["collisions"],
            round(result["simulated_s"]),
            round(result["simulated_s"] / result["wall_s"], 2),
        )
        print("|", " | ".join(map(str, cells)), "|")
    return int(not all(results[name]["passed"] for name in chosen))


if __name__ == "__main__":
    sys.exit(main())
