"""Output to pipes and terminals, whose reader may leave before the work is done, as `head` does."""

import errno
import io
import sys
from pathlib import Path
from typing import Any

from gnn_planner.errors import InputError


class _Outlet(io.FileIO):
    """Drops what nobody is left to read. Any other failure is reported, once."""

    label = ""
    _lost = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self._lost else super().write(data)
        except OSError as error:
            self._lost = True
            if error.errno not in (errno.EPIPE, errno.EIO):  # EIO is a terminal that has been closed
                raise InputError(self.label, f"cannot be written: {error.strerror}") from error
            return len(data)


def open_stream(stream: Path | int, label: str) -> io.BufferedWriter:
    """A descriptor stays open when this is closed."""
    outlet = _Outlet(stream, "w", closefd=isinstance(stream, Path))
    outlet.label = label
    return io.BufferedWriter(outlet)


def ignore_closed_pipes() -> None:
    """From now on, a lost reader neither ends this process nor changes its exit status."""
    for name in ("stdout", "stderr"):
        own = getattr(sys, name)
        if own and own is getattr(sys, f"__{name}__"):  # otherwise a caller is capturing it
            own.flush()
            stream = open_stream(own.fileno(), name)
            setattr(sys, name, io.TextIOWrapper(stream, own.encoding, own.errors, line_buffering=True))
