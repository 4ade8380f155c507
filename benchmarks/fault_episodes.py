"""Seeded episodes on the simulated floor: counts contacts, and the robots that get home.

python benchmarks/fault_episodes.py RESULTS.jsonl --suite blind --episodes 1000 --jobs 2

Results are appended one line an episode, so a stopped run goes on where it left off.
"""

import functools
import json
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gnn_planner.formats import nav2
from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.evaluation import load_model_once
from gnn_planner.simulation.floor.episode import run_episode
from gnn_planner.simulation.floor.suites import SUITES, draw_setup
from gnn_planner.workers import map_in_workers

LISTED = 20  # seeds
COUNTED = ("pauses", "restarts", "absences", "outages_on_the_move", "bytes_sent")


def measure(suite: str, map_file: str | None, model: str, seed: int) -> dict[str, Any]:
    fine_map = nav2.read_fine_map(Path(map_file), read_yaml(Path(map_file))) if map_file else None
    setup, started = draw_setup(suite, seed, fine_map), time.process_time()
    run = run_episode(setup, load_model_once(model), Settings(model=model))
    away = ~(run.home | run.dead | run.cut_off)
    return {
        "case": [suite, map_file, model],
        "seed": seed,
        "robots": setup.scenario.robots,
        "contacts": [asdict(contact) for contact in run.contacts],
        "least_gap": round(run.least_gap, 3),
        "home": int(run.home.sum()),
        "away": {robot: status for robot, status in enumerate(run.statuses) if away[robot]},
        "longest_stall": round(run.longest_stall, 1),
        "seconds": round(run.seconds, 1),
        "cpu_seconds": round(time.process_time() - started, 3),
        **{name: run.counters[name] for name in COUNTED},
    }


def summarise(suite: str, rows: list[dict[str, Any]]) -> None:
    def total(key: str) -> float:
        return sum(row[key] for row in rows)

    def seeds(key: str) -> list[int]:
        return [row["seed"] for row in rows if row[key]][:LISTED]

    kinds = Counter(contact["other"].split()[0] for row in rows for contact in row["contacts"])
    with_a_way = total("home") + sum(len(row["away"]) for row in rows)
    closest, stalled = (
        min(rows, key=lambda row: row["least_gap"]),
        max(rows, key=lambda row: row["longest_stall"]),
    )
    print(f"{suite}: {len(rows)} episodes, with a mean of {total('robots') / len(rows):.1f} robots")
    print(f"  contacts: {kinds.total()} {dict(kinds)}, at seeds {seeds('contacts')}")
    print(f"  least gap: {closest['least_gap']:.3f} m, at seed {closest['seed']}")
    print(f"  home: {total('home')} of {with_a_way} with a way ({total('home') / max(with_a_way, 1):.2%})")
    print(f"  unfinished at seeds {seeds('away')}")
    print(f"  longest stall with no reason: {stalled['longest_stall']} s, at seed {stalled['seed']}")
    print(f"  {total('seconds'):,.0f} s simulated in {total('cpu_seconds'):,.0f} s of CPU time")
    print("  " + ", ".join(f"{name}: {total(name):,}" for name in COUNTED))


@click.command(help=__doc__)
@click.argument("results", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--suite", "suites", type=click.Choice(list(SUITES)), multiple=True, help="By default, all.")
@click.option("--episodes", type=click.IntRange(1), default=1000)
@click.option("--first-seed", default=0)
@click.option("--jobs", default=1)
@click.option("--map", "map_file", help="A Nav2 map, in place of drawn buildings.")
@click.option("--model", default="default")
def main(
    results: Path,
    suites: tuple[str, ...],
    episodes: int,
    first_seed: int,
    jobs: int,
    map_file: str | None,
    model: str,
) -> None:
    seeds = range(first_seed, first_seed + episodes)
    with results.open("a+", buffering=1) as file:
        for suite in suites or SUITES:
            file.seek(0)
            done = {
                row["seed"]: row for row in map(json.loads, file) if row["case"] == [suite, map_file, model]
            }
            work = functools.partial(measure, suite, map_file, model)
            for row in map_in_workers(work, [seed for seed in seeds if seed not in done], jobs):
                done[row["seed"]] = row
                file.write(json.dumps(row) + "\n")
            summarise(suite, [done[seed] for seed in seeds])


if __name__ == "__main__":
    main()
