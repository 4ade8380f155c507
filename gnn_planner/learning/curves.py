"""Learning curves: one row a checkpoint, as CSV and as a picture."""

from pathlib import Path

import numpy as np

from gnn_planner.formats.text import write_whole

# `solved` and `excess` are percentages, from the rollouts that end a round; other rows have NaN there.
CURVE = np.dtype([(name, float) for name in ("samples", "loss", "accuracy", "solved", "excess")])


def write_curves(curves: np.ndarray, folder: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and not needed until the first round ends

    header = ",".join(CURVE.names or ())
    with write_whole(folder / "curves.csv") as file:
        np.savetxt(file, curves, fmt=["%d", *["%.4f"] * 4], delimiter=",", header=header, comments="")
    titles = {
        "loss": "Cross-entropy",
        "solved": "Validation cases solved, no escape (%)",
        "excess": "Flowtime over the expert (%)",
    }
    figure = Figure(figsize=(12, 3.2), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, len(titles)), titles.items(), strict=True):
        known = curves[np.isfinite(curves[name])]
        axes.plot(known["samples"], known[name], marker=".")
        axes.set(title=title, xlabel="samples")
    with write_whole(folder / "curves.png") as file:
        figure.savefig(file, format="png")
