"""Draws the results of paper_plots.py. Scores have a row a team size: success rate, flowtime increase."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

MEASURES = ("Success rate (%)", "Flowtime increase (%)")
_COLOURS = ("#0072b2", "#e69f00", "#009e73")  # told apart with any colour vision
_MARKERS = "os^"


def draw_taps(
    teams: Sequence[int], scores: dict[str, dict[tuple[int, bool], np.ndarray]], path: Path
) -> None:
    figure = Figure(figsize=(9, 6), layout="constrained")
    grid = figure.subplots(len(MEASURES), len(scores), sharex=True, sharey="row")
    for column, (rules, variants) in zip(grid.T, scores.items(), strict=True):
        for measure, axes in enumerate(column):
            for (taps, online), rows in variants.items():
                axes.plot(
                    teams,
                    rows[:, measure],
                    _MARKERS[taps - 1] + ("-" if online else "--"),
                    color=_COLOURS[taps - 1],
                    markerfacecolor=None if online else "white",
                    label=f"K={taps}, {'with' if online else 'without'} online expert",
                )
            axes.grid(alpha=0.3)
            grid[measure, 0].set_ylabel(MEASURES[measure])
        column[0].set_title(rules)
        column[-1].set_xlabel("Robots on 20x20")
    figure.legend(handles=list(grid[0, 0].lines), loc="outside lower center", ncols=3)
    figure.savefig(path)


def draw_teams(teams: Sequence[int], scores: dict[int, np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(9, 3), layout="constrained")
    for measure, axes in enumerate(figure.subplots(1, len(MEASURES))):
        table = np.array([rows[:, measure] for rows in scores.values()])
        axes.imshow(table, cmap="Blues", aspect="auto")
        middle = (table.min() + table.max()) / 2
        for (row, col), value in np.ndenumerate(table):
            axes.text(
                col, row, f"{value:.0f}", ha="center", va="center", color="w" if value > middle else "k"
            )
        axes.set_xticks(range(len(teams)), teams)
        axes.set_yticks(range(len(scores)), list(scores))
        axes.set(title=MEASURES[measure], xlabel="Robots in the test", ylabel="Robots in training")
    figure.savefig(path)


def draw_scale_up(
    teams: Sequence[int],
    scores: dict[str, np.ndarray],
    times: dict[str, np.ndarray],
    limit: float,
    path: Path,
) -> None:
    """`times` are in milliseconds, and `limit` is the experts' in seconds."""
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    curves = [{rules: rows[:, measure] for rules, rows in scores.items()} for measure in range(len(MEASURES))]
    panels = figure.subplots(1, 3)
    for axes, title, lines in zip(panels, (*MEASURES, "Median CPU time (ms)"), (*curves, times), strict=True):
        for index, (label, values) in enumerate(lines.items()):
            axes.plot(teams, values, marker=_MARKERS[index], color=_COLOURS[index], label=label)
        if lines is times:
            axes.axhline(1000 * limit, color="grey", linestyle=":", label="experts' time limit")
            axes.set_yscale("log")
        else:
            axes.set_ylim(0, 1.08 * np.max(list(lines.values())))
        axes.set(title=title, xlabel="Robots, at equal density")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path)
