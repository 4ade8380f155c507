"""The files, tables and progress bars that commands put out."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from gnn_planner.errors import InputError
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.scenarios import named_files
from gnn_planner.formats.text import writing

Item = TypeVar("Item")


def check_outputs(inputs: Sequence[Path], *outputs: Path | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    taken = {path.resolve() for path in inputs}
    if any(path and path.exists() for path in outputs):
        taken |= {named.resolve() for path in inputs for named in named_files(path)}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(path, "is already an input or another output; it would be overwritten")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(path, "cannot be written: it is read-only, or its folder is missing")
        taken.add(path.resolve())


@contextmanager
def growing_file(path: Path | None) -> Iterator[Callable[[str], None]]:
    """Yields `write(text)`, so that an interrupted command keeps its results so far.

    An earlier file stays until there is something to replace it. With no path, nothing is written.
    """
    mode = "w"

    def write(text: str) -> None:
        nonlocal mode
        if path:
            with writing(path), path.open(mode, encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
        mode = "a"

    yield write
    write("")


@contextmanager
def record_runs(paths_file: Path | None) -> Iterator[Callable[..., None]]:
    """Yields `record`, which takes the arguments of `format_run_record`."""
    with growing_file(paths_file) as write:
        yield lambda *run, **details: write(format_run_record(*run, **details)) if paths_file else None


@contextmanager
def record_rows(csv_file: Path | None) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Yields `record(row)`. The first row's keys are the header. Its texts must be file names."""
    lines = 0

    def record(row: Mapping[str, Any]) -> None:
        nonlocal lines
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        if not lines:
            writer.writerow(row)
        writer.writerow(_as_no_formula(value) if isinstance(value, str) else value for value in row.values())
        write(text.getvalue())
        lines += 1

    with growing_file(csv_file) as write:
        yield record


def _as_no_formula(file_name: str) -> str:
    """Spreadsheets run a cell that begins with `=`, `+`, `-` or `@`. With `./` it names the same file."""
    return file_name if file_name[:1].isalnum() or file_name[:1] in "./" else f"./{file_name}"


class ProgressBar:
    """Shown on a terminal only, and gone when the work is done."""

    def __init__(self, doing: str, total: int) -> None:
        errors = Console(stderr=True)
        columns = (TextColumn(doing), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn())
        note = TextColumn("{task.description}", markup=False)
        self._bar = Progress(*columns, note, console=errors, transient=True, disable=not errors.is_terminal)
        self._task = self._bar.add_task("a first run compiles for a minute", total=total)

    def note(self, text: str) -> None:
        """Say how far the item in hand has got."""
        self._bar.update(self._task, description=text)

    def track(self, items: Iterable[Item]) -> Iterator[Item]:
        with self._bar:
            for item in items:
                self._bar.update(self._task, advance=1, description="")
                yield item


def show_progress(items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
    return ProgressBar(doing, total).track(items)


def print_table(rows: list[dict[str, str]]) -> None:
    """The keys are the columns' titles."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in rows[0]:
        table.add_column(title, justify="right")
    for row in rows:
        table.add_row(*row.values())
    Console(width=160).print(table)
