"""Finding, reading and writing users' files. Every failure is reported as bad input."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from gnn_planner.errors import InputError
from gnn_planner.formats.saving import find_stream, replace_file
from gnn_planner.streams import open_stream

MAX_FILE_BYTES = 16 * 2**20


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            if path.stat().st_size <= max_bytes:
                data = file.read(max_bytes + 1)  # a pipe or a device reports no size
                if len(data) <= max_bytes:
                    return data
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    raise InputError(path, f"the file is larger than the limit of {max_bytes // 2**20} MiB")


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(path, "the file is not UTF-8 text") from error


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Reports a failure to write `path` as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}") from error


def write_bytes(path: Path, content: bytes) -> None:
    """A file is replaced whole, or not at all."""
    with writing(path):
        if stream := find_stream(path):
            with open_stream(stream, str(path)) as file:
                file.write(content)
        else:
            replace_file(path, content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


@contextmanager
def write_whole(path: Path) -> Iterator[io.BytesIO]:
    """`write_bytes`, for a library that wants a file to write to."""
    with io.BytesIO() as file:
        yield file
        write_bytes(path, file.getvalue())


def find_beside(referrer: Path, name: str, role: str) -> Path:
    """A file that another names. They often give their author's folder, or the wrong letter case."""
    if os.path.isfile(referrer.parent / name):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return referrer.parent / name
    for beside in files_called(name, referrer.parent):
        return beside
    raise InputError(referrer, f"its {role} {name[:200]} is missing from {referrer.parent.resolve()}")


def files_called(name: str, folder: Path) -> list[Path]:
    """Those in `folder` that have the last part of `name`, in any letter case."""
    wanted = PureWindowsPath(name).name.lower()
    return sorted(file for file in folder.glob("*") if file.name.lower() == wanted)
