"""Seeded episodes with every fault at once: counts collisions, and the episodes that finish.

python benchmarks/fault_episodes.py RESULTS.jsonl --episodes 10000

Results are appended one line an episode, so a stopped run goes on where it left off.
"""

import json
import time
from collections import Counter
from pathlib import Path

import click

from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.floor.episode import run_with_faults
from gnn_planner.simulation.floor.faults import draw_episode

MAX_STEPS = 100


def run_episode(seed: int, model: Model) -> dict[str, float]:
    scenario, faults = draw_episode(seed)
    started = time.process_time()
    run = run_with_faults(scenario, model, Settings(), faults, MAX_STEPS)
    return {
        "seed": seed,
        "robots": scenario.robots,
        "loss": round(faults.loss, 2),
        "collisions": run.collisions,
        "solved": run.solved,
        "deaths": int(run.dead.sum()),
        "seconds": round(run.seconds, 1),
        "cpu_seconds": round(time.process_time() - started, 3),
        **run.counters,
    }


@click.command(help=__doc__)
@click.argument("results", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--episodes", default=10_000)
@click.option("--first-seed", default=0)
@click.option("--model", "model_name", default="default")
def main(results: Path, episodes: int, first_seed: int, model_name: str) -> None:
    model, seeds = Model.load(model_name), range(first_seed, first_seed + episodes)
    with results.open("a+", buffering=1) as file:
        file.seek(0)
        done = {row["seed"]: row for row in map(json.loads, file)}
        for seed in seeds:
            if seed not in done:
                done[seed] = run_episode(seed, model)
                file.write(json.dumps(done[seed]) + "\n")
    rows = [done[seed] for seed in seeds]
    totals: Counter[str] = Counter()
    for row in rows:
        totals.update(row)
    sizes = [row["robots"] for row in rows]
    print(f"{len(rows)} episodes of {min(sizes)} to {max(sizes)} robots, mean {sum(sizes) / len(rows):.1f}")
    print(
        f"collisions: {totals['collisions']}, at seeds {[row['seed'] for row in rows if row['collisions']]}"
    )
    for name, deaths in (("without", False), ("with", True)):
        group = [row for row in rows if bool(row["deaths"]) == deaths]
        unfinished = [row["seed"] for row in group if not row["solved"]]
        print(
            f"{name} deaths: {len(group) - len(unfinished)} of {len(group)} finished; not {unfinished[:20]}"
        )
    for name in (
        "moves",
        "frames_sent",
        "pauses",
        "restarts",
        "absences",
        "outages_on_the_move",
        "cpu_seconds",
    ):
        print(f"{name}: {totals[name]:,.0f}")


if __name__ == "__main__":
    main()
