"""The files, tables and progress bars that commands put out."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from gnn_planner.errors import InputError
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.saving import extend_file, find_stream, real_path, replace_file
from gnn_planner.formats.text import writing
from gnn_planner.streams import open_stream

Item = TypeVar("Item")


@contextmanager
def growing_file(path: Path | None) -> Iterator[Callable[[str], None]]:
    """Yields `write(text)`, so that an interrupted command keeps its results so far.

    With no path, nothing is written.
    """
    if path is None:
        yield lambda text: None
        return
    with writing(path):
        stream = find_stream(path)
        opened = _growing_stream(open_stream(stream, str(path))) if stream else _growing_on_disk(path)
    with opened as add:
        yield lambda text: add(text.encode(errors="backslashreplace"))


@contextmanager
def _growing_stream(stream: io.BufferedWriter) -> Iterator[Callable[[bytes], None]]:
    """It stays open, since a named pipe's reader would take a close for the end."""

    def add(content: bytes) -> None:
        stream.write(content)
        stream.flush()

    with stream:
        yield add


@contextmanager
def _growing_on_disk(path: Path) -> Iterator[Callable[[bytes], None]]:
    """An earlier file makes way for the first result. A failed write or a bad input puts it back."""
    target = real_path(path)
    earlier = target.with_name(f".{target.name}.earlier") if target.exists() else None
    begun = False

    def add(content: bytes) -> None:
        nonlocal begun
        with writing(path):
            if begun:
                extend_file(target, content)
            else:
                replace_file(target, content, set_aside=earlier)
        begun = True

    try:
        yield add
        add(b"")
    except InputError:
        if begun and earlier:
            earlier.replace(target)
        raise
    finally:
        if begun and earlier:
            earlier.unlink(missing_ok=True)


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
