"""What it costs that robots run on their own clocks: total arrival time, on a perfect radio.

python benchmarks/own_clocks.py --robots 32 SCEN...

`eval --loss 0` is compared with executing lockstep `eval`'s own plan in its order. There a move takes 1 s, a
cell is entered only once it is empty, and a planned wait takes no time. A ring of robots moves off together.
"""

from collections import Counter
from itertools import pairwise

import click

from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.evaluation import Trial, evaluate
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.world.grid import Cell, Paths


def execute_in_order(paths: Paths) -> int:
    """The sum of the seconds at which the robots end their last moves."""
    steps = [[(row, col) for row, col in cells] for cells in paths.tolist()]
    done_at, empty_at = [0] * paths.shape[1], Counter[Cell]()
    for before, after in pairwise(steps):
        leaving = {cell: robot for robot, cell in enumerate(before) if after[robot] != cell}
        while leaving:
            queue = [next(iter(leaving.values()))]  # each follows the next
            while (ahead := leaving.get(after[queue[-1]])) not in (None, queue[0]):
                queue.append(ahead)
            ring_start = None if ahead is None else max(done_at[robot] for robot in queue)
            for robot in reversed(queue):
                start = max(done_at[robot], empty_at[after[robot]]) if ring_start is None else ring_start
                done_at[robot] = empty_at[before[robot]] = start + 1
                del leaving[before[robot]]
    return sum(done_at)


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True)
@click.option("--robots", type=int)
@click.option("--jobs", default=1)
@click.option("--max-seconds", type=int, help="After which a run on own clocks is given up.")
def main(files: tuple[str, ...], robots: int | None, jobs: int, max_seconds: int | None) -> None:
    scenarios, totals = [load_scenario(file, robots) for file in files], Counter[str]()
    plans = list(evaluate(scenarios, Trial(settings=Settings())))
    runs = evaluate(scenarios, Trial(settings=Settings(), faults=Faults(), max_steps=max_seconds), jobs)
    for plan, run in zip(plans, runs, strict=True):
        row = {
            "lockstep": plan.score.cost,
            "in order": execute_in_order(plan.paths),
            "own clocks": run.score.cost,
        }
        row |= {"collisions": run.collisions, "unsolved": int(not (plan.solved and run.solved))}
        print(plan.name, ", ".join(f"{name} {value}" for name, value in row.items()), flush=True)
        totals.update(row)
    print("total", ", ".join(f"{name} {value}" for name, value in totals.items()))
    print(f"in order over lockstep: {totals['in order'] / totals['lockstep'] - 1:+.1%}")
    print(f"own clocks over in order: {totals['own clocks'] / totals['in order'] - 1:+.1%}")


if __name__ == "__main__":
    main()
