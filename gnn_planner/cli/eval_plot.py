"""`eval --plot`: the course of the runs on the left, and a mark for each case on the right."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gnn_planner.cli.eval_results import Case, both_solved
from gnn_planner.formats.text import write_whole
from gnn_planner.simulation.evaluation import Trial

_POINTS = 400  # at most, along a curve
_WINDOWS = 20  # over which a lifelong run's throughput is averaged
_LABELLED = 12  # team sizes


def draw_results(groups: dict[int, list[Case]], trial: Trial) -> Figure:
    """`groups` holds the cases of each team size."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    course, marks = figure.subplots(1, 2)
    rows = [case.row for cases in groups.values() for case in cases]
    end = max(1, *(row["steps" if trial.lifelong else "makespan"] for row in rows))
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(groups)))
    stride = -(-len(groups) // _LABELLED)
    for place, (robots, cases) in enumerate(groups.items()):
        style = {"color": colours[place], "label": "" if place % stride else f"{robots} robots"}
        (_draw_throughput if trial.lifelong else _draw_home)(course, cases, end, style)
        _draw_marks(marks, place, cases, trial, colours[place])
    unit = "second" if trial.faults else "step"
    course.set(title="Goals reached a step" if trial.lifelong else "Robots home for good (%)", xlabel=unit)
    course.set_ylim(bottom=0)
    course.legend(fontsize="small", ncols=1 + (len(groups) > 6))
    marks.set(title=_mark_title(trial, unit), xlabel="robots", xlim=(-0.6, len(groups) - 0.4))
    marks.set_xticks(range(0, len(groups), stride), [str(robots) for robots in groups][::stride])
    marks.axhline(0, color="grey", linewidth=0.8)
    for axes in (course, marks):
        axes.grid(axis="y", alpha=0.3)
    figure.suptitle(f"Model: {trial.settings.model}. Cases: {len(rows)}.", parse_math=False)
    return figure


def write_plot(path: Path, groups: dict[int, list[Case]], trial: Trial) -> None:
    with write_whole(path) as file:
        draw_results(groups, trial).savefig(file, format=path.suffix[1:].lower())


def _draw_home(axes: Axes, cases: list[Case], end: int, style: dict[str, Any]) -> None:
    times = np.linspace(0, end, min(end, _POINTS) + 1)
    arrivals = np.sort(np.concatenate([case.arrivals for case in cases]))
    home = np.searchsorted(np.minimum(arrivals, end), times, side="right")  # `end` is rounded under faults
    axes.step(times, 100 * home / (len(cases) * cases[0].row["robots"]), where="post", **style)
    axes.set_ylim(top=103)


def _draw_throughput(axes: Axes, cases: list[Case], end: int, style: dict[str, Any]) -> None:
    edges = np.linspace(0, end, min(end, _WINDOWS) + 1).round()
    goals, _ = np.histogram(np.concatenate([case.arrivals for case in cases]), edges + 0.5)
    axes.stairs(goals / np.diff(edges) / len(cases), edges, baseline=None, linewidth=1.5, **style)


def _draw_marks(axes: Axes, place: int, cases: list[Case], trial: Trial, colour: np.ndarray) -> None:
    """A team size's cases lie side by side, in their order."""
    places = place + np.linspace(-0.35, 0.35, len(cases) + 2)[1:-1]
    values = np.array([_mark(case.row, trial) for case in cases])
    solved = np.array([case.row.get("solved", True) for case in cases], np.bool_)
    axes.scatter(places[solved], values[solved], s=16, color=colour)
    axes.scatter(places[~solved], values[~solved], marker="x", color="tab:red")


def _mark(row: dict[str, Any], trial: Trial) -> float:
    if trial.lifelong:
        return row["longest_gap"]
    if not trial.expert:
        return row["flowtime"] / row["robots"]
    if not both_solved(row):
        return np.nan
    return 100 * (row["flowtime"] - row["expert_flowtime"]) / max(row["expert_flowtime"], 1)


def _mark_title(trial: Trial, unit: str) -> str:
    if trial.lifelong:
        return "Longest gap between a robot's goals (steps)"
    if trial.expert:
        return f"Flowtime over {trial.expert}, where both solved (%)"
    return f"Flowtime a robot ({unit}s); a cross is unsolved"
