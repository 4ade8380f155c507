"""The `train` command."""

import importlib.util
import os
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress

from gnn_planner.errors import InputError
from gnn_planner.learning.recipe import read_recipe


@click.command("train")
@click.argument("config", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The model folder to make.")
@click.option(
    "--jobs", type=click.IntRange(1, 1024), help="Cores for each process. By default, its share of all."
)
def command(config: Path, out: Path, jobs: int | None) -> None:
    """Label data, train and export a model. Run it again to resume."""
    for package in ("torch", "onnx", "matplotlib"):
        if importlib.util.find_spec(package) is None:
            raise InputError(
                "train", f"{package} is not installed; install this package with its [train] extra"
            )
    read_recipe(config)  # a bad one is refused before torch's slow import
    # torch's threads otherwise spin for milliseconds at each wait, which on shared cores costs more than
    # the training does. OpenMP reads this as torch is imported.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    from gnn_planner.learning.export import ExportError
    from gnn_planner.learning.trainer import train

    jobs = jobs or max(1, len(os.sched_getaffinity(0)) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    console = Console(quiet=os.environ.get("RANK", "0") != "0", markup=False, highlight=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        try:
            train(config, out, jobs=jobs, progress=progress)
        except ExportError as error:
            raise click.ClickException(f"{out}: no model was written: {error}") from error
    console.print(f"Wrote {out}. Use it with --model {out}", soft_wrap=True)
