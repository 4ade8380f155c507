"""The planner's CPU time on one core, against the `paper` network in eager torch on one robot.

    python benchmarks/planner_speed.py onboard SCEN... [--robots N]
    python benchmarks/planner_speed.py eval SCEN... [--robots N] [--max-steps T]
    python benchmarks/planner_speed.py scale

The baseline is timed between the measurements, so that both meet the same load.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from gnn_planner.cli.main import main as gnn_planner
from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.planner import escape
from gnn_planner.planner.arbitration import arbitrate
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.warm_up import load_kernels
from gnn_planner.simulation.batch.lockstep import run_scenarios
from gnn_planner.simulation.batch.stack import Stack
from gnn_planner.world.grid import MOVES
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import Scenario, draw_scenario

clock = time.thread_time
robots_option = click.option("--robots", type=int, help="Take the first N robots of each scenario.")
files_argument = click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))


def baseline_timer() -> Callable[[], float]:
    """Gives the median seconds of the network alone, in stock layers: no observation, radio or shield."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    layers, depth = [], 3
    for index, channels in enumerate((32, 32, 64, 64, 128)):
        layers += [nn.Conv2d(depth, channels, 3, padding=1), nn.BatchNorm2d(channels), nn.ReLU()]
        layers += [] if index % 2 else [nn.MaxPool2d(2)]
        depth = channels
    cnn = nn.Sequential(*layers, nn.Flatten(), nn.Linear(128, 128), nn.ReLU()).eval()
    head = nn.Sequential(nn.Linear(3 * 128, 128), nn.ReLU(), nn.Linear(128, 5))  # three taps side by side
    view = torch.rand(1, 3, 11, 11)

    @torch.inference_mode()
    def measure() -> float:
        ticks = []
        for _ in range(200):
            head(cnn(view).repeat(1, 3))
            ticks.append(clock())
        return float(np.median(np.diff(ticks)))

    return measure


def time_escapes() -> list[float]:
    """The list gains the seconds of every escape search from now on."""
    seconds, search = [], escape.plan_escape

    def timed(*arguments):
        began, found = clock(), search(*arguments)
        seconds.append(clock() - began)
        return found

    escape.plan_escape = timed
    return seconds


def onboard_seconds(scenario: Scenario, model: Model, robots: range) -> list[float]:
    """Run the fleet, then have each of `robots` decide alone from what it heard."""
    stack = Stack([scenario], model.manifest.fov, model.manifest.r_comm)
    fleet = Planner(
        model,
        Settings(),
        ids=stack.ids,
        goals=stack.goals,
        maps=stack.robot_maps(),
        closed=stack.robot_closed(),
    )
    cells, steps = scenario.starts, []
    while (cells != scenario.goals).any() and len(steps) < scenario.default_max_steps:
        scans, links = stack.perceive(cells)
        rounds = fleet.decide(len(steps), cells, scans)
        sent = [next(rounds)]
        try:
            while True:
                sent.append(rounds.send(Inbox(stack.ids, cells, sent[-1], links)))
        except StopIteration as decided:
            steps.append((cells, scans, links, sent))
            cells = cells + MOVES[arbitrate(stack.ids, cells, *decided.value)]
    seconds = []
    for robot in robots:
        own = slice(robot, robot + 1)
        planner = Planner(
            model, Settings(), ids=stack.ids[own], goals=stack.goals[own], maps=scenario.blocked[None]
        )
        planner.beliefs.prepare_guidance()
        for step, (cells, scans, links, sent) in enumerate(steps):
            near = links[robot][links[robot] >= 0]
            heard = [(near, cells[near], records[near]) for records in sent]
            began, rounds = clock(), planner.decide(step, cells[own], scans[own])
            next(rounds)
            with suppress(StopIteration):
                for packets in heard:
                    rounds.send(Inbox.for_robot(cells[robot], planner.r_comm, *packets))
            if (cells[robot] != scenario.goals[robot]).any():  # a parked robot has less to do
                seconds.append(clock() - began)
    return seconds


@click.group(help=__doc__)
def main() -> None:
    load_kernels(Model.load("default"), Settings())


@main.command()
@files_argument
@robots_option
def onboard(files: tuple[Path, ...], robots: int | None) -> None:
    """One robot's whole decision: belief, view, every ONNX stage, escape and shield."""
    model, baseline, escapes = Model.load("default"), baseline_timer(), time_escapes()
    medians, baselines = [], []
    for file in files:
        medians.append(np.median(onboard_seconds(load_scenario(file, robots), model, range(4))))
        baselines.append(baseline())
    ratio = np.median(np.divide(medians, baselines))
    print(f"median {np.median(medians) * 1e6:.0f} us, {ratio:.2f} of {np.median(baselines) * 1e6:.0f} us")
    if escapes:
        print(f"escapes: median {np.median(escapes) * 1e3:.1f} ms, most {max(escapes) * 1e3:.1f} ms")


@main.command("eval")
@files_argument
@robots_option
@click.option("--max-steps", default=2000)
def evaluate(files: tuple[Path, ...], robots: int | None, max_steps: int) -> None:
    """The whole command, from reading files to writing paths; and its start, in a new process."""
    baseline, escapes = baseline_timer(), time_escapes()
    options = ["--max-steps", str(max_steps), *(["--robots", str(robots)] if robots else [])]
    with TemporaryDirectory() as folder:
        before, began = baseline(), clock()
        gnn_planner(["eval", *map(str, files), *options, "--paths", f"{folder}/p"], standalone_mode=False)
        seconds, reference = clock() - began, (before + baseline()) / 2
        with Path(folder, "p").open() as lines:
            robot_steps = sum(line.count("],[") - line.count("]],[[") for line in lines)
    each = seconds / robot_steps
    print(f"{each * 1e6:.1f} us a robot-step, 1/{reference / each:.1f} of {reference * 1e6:.0f} us")
    print(f"escapes took {sum(escapes) / seconds:.0%} of the time")
    command = [
        sys.executable,
        "-m",
        "gnn_planner",
        "eval",
        str(files[0]),
        "--robots",
        "1",
        "--max-steps",
        "1",
    ]
    subprocess.run(command, check=True, capture_output=True)
    print(f"start-up {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]):.2f} s")


@main.command()
def scale() -> None:
    """256 steps of 1,000 and of 10,000 robots at one density, with 10% obstacles."""
    costs, escapes = [], time_escapes()
    for side, robots in ((81, 1000), (256, 10_000)):
        rng = np.random.default_rng(0)
        scenario = draw_scenario("generated", random_map(side, side, 0.1, rng), robots, rng)
        escapes.clear()
        began = clock()
        (run,) = run_scenarios([scenario], Model.load("default"), Settings(), 256)
        seconds = clock() - began
        costs.append(seconds / robots / (len(run.paths) - 1))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(
            f"{robots} robots, {len(run.paths) - 1} steps, {run.score.home} home: {costs[-1] * 1e6:.1f} us a "
            f"robot-step ({costs[-1] / costs[0]:.2f}x), {sum(escapes) / seconds:.0%} in escapes, "
            f"{(run.paths != scenario.goals).any(axis=-1).mean():.0%} under way, peak {peak:.2f} GB"
        )


if __name__ == "__main__":
    main()
