"""The files, tables and progress bars that commands put out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

from gnn_planner.errors import InputError
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.world.grid import Paths

Item = TypeVar("Item")


def check_outputs(inputs: Sequence[Path], *outputs: Path | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(path, "is already an input or another output; it would be overwritten")
        if path.suffix.lower() in (".scen", ".map"):
            raise InputError(path, "is named like an input; choose another suffix")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(path, "cannot be written: it is read-only, or its folder is missing")
        taken.add(path.resolve())


@contextmanager
def record_runs(paths_file: Path | None) -> Iterator[Callable[[str, Paths], None]]:
    """Yields `record(scenario_name, paths)`. An earlier file stays until there is a result to replace it."""
    mode = "w"

    def write(text: str) -> None:
        nonlocal mode
        try:
            with (paths_file or Path(os.devnull)).open(mode, encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(paths_file, f"cannot be written: {error.strerror}") from error
        mode = "a"

    yield lambda name, paths: write(format_run_record(name, paths)) if paths_file else None
    write("")


def show_progress(items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
    errors = Console(stderr=True)
    description = f"{doing} (the first run also compiles, for up to a minute)"
    return track(
        items, description, total=total, console=errors, transient=True, disable=not errors.is_terminal
    )


def print_table(rows: list[dict[str, str]]) -> None:
    """The keys are the columns' titles."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in rows[0]:
        table.add_column(title, justify="right")
    for row in rows:
        table.add_row(*row.values())
    Console(width=160).print(table)
