"""What loss, delay and deaths cost on a set of scenarios, against a perfect radio. A move takes 1 s.

python benchmarks/bad_radio.py RESULTS.jsonl SCEN...

Results are appended one line a run, so a stopped benchmark goes on where it left off.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path

import click

from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.floor.episode import run_episode
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.simulation.floor.setup import uniform_setup

SECONDS = 200
CONDITIONS = ("perfect", "lossy", "deaths")


def run_condition(path: str, condition: str, seed: int, model: Model) -> dict[str, float]:
    scenario = load_scenario(path)
    faults = {
        "perfect": Faults(seed=seed),
        "lossy": Faults(seed=seed, loss=0.3, delay=0.2),
        "deaths": Faults(seed=seed, loss=0.3, delay=0.2, crashes=round(scenario.robots / 10)),
    }[condition]
    run = run_episode(uniform_setup(scenario, faults, seconds=SECONDS), model, Settings())
    return {
        "robots": scenario.robots,
        "runs": 1,
        "solved": run.solved,
        "collisions": len(run.contacts),
        "seconds": run.seconds,
        "home": int(run.home.sum()),
        "with_a_route": int((~run.dead & ~run.cut_off).sum()),
        **run.counters,
        "moves": run.moves,
    }


@click.command(help=__doc__)
@click.argument("results", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("scenarios", nargs=-1, required=True)
@click.option("--model", "model_name", default="default")
@click.option("--only", type=click.Choice(CONDITIONS), multiple=True)
def main(results: Path, scenarios: tuple[str, ...], model_name: str, only: tuple[str, ...]) -> None:
    model = Model.load(model_name)
    totals: defaultdict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    with results.open("a+", buffering=1) as file:
        file.seek(0)
        done = dict(map(json.loads, file))
        for seed, path in enumerate(scenarios):
            for condition in only or CONDITIONS:
                key = f"{Path(path).name} {condition}"
                if key not in done:
                    done[key] = run_condition(path, condition, seed, model)
                    file.write(json.dumps([key, done[key]]) + "\n")
                totals[done[key]["robots"], condition].update(done[key])
    print("robots condition  solved  collisions  home/with a route  moves   time  bytes sent/robot/s")
    for (robots, condition), total in list(totals.items()):
        base = totals.get((robots, "perfect"), total)
        sent = total["bytes_sent"] / (robots * total["seconds"])
        print(
            f"{robots:6} {condition:8} {total['solved']:4}/{total['runs']:<4} {total['collisions']:9} "
            f"{total['home']:11}/{total['with_a_route']:<6} {total['moves'] / base['moves']:5.3f}x "
            f"{total['seconds'] / base['seconds']:5.2f}x {sent:10.0f}"
        )


if __name__ == "__main__":
    main()
