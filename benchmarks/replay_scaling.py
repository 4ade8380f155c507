"""CPU time, peak memory and file size of `replay`, beside the `eval` that made the run.

python benchmarks/replay_scaling.py

The runs are lifelong, so that no robot sleeps, at one density. Each command is a process of its own.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

from gnn_planner.formats.movingai import write_scenario
from gnn_planner.resources import share_path
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario


def measure(*words: object) -> tuple[float, float]:
    """CPU seconds and peak MB of one command."""
    command = [sys.executable, "-m", "gnn_planner", *map(str, words)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise click.ClickException(f"{words[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


@click.command(help=__doc__)
@click.option("--steps", default=450)
def main(steps: int) -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        case, record, page, gif = (Path(folder, f"run.{kind}") for kind in ("scen", "jsonl", "html", "gif"))
        measure("eval", share_path("config", "demo", "demo.scen"))  # compiles
        print("| Robots | File | MB | CPU s | times `eval` | Peak MB |\n|---|---|---|---|---|---|")
        for robots, side in ((100, 40), (1000, 127)):
            write_scenario(case, draw_scenario("scaling", random_map(side, side, 0.1, rng), robots, rng))
            run = ("--lifelong", "--max-steps", steps)
            costs = {record: measure("eval", case, *run, "--paths", record)}
            costs |= {out: measure("replay", record, "--out", out) for out in (page, gif)}
            for file, (seconds, peak) in costs.items():
                size, ratio = file.stat().st_size / 1e6, seconds / costs[record][0]
                print(f"| {robots} | {file.suffix} | {size:.1f} | {seconds:.1f} | {ratio:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
