"""Where compiled kernels are kept, and for how long."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

VERSIONS_KEPT = 3  # of one install, so that going back to a branch compiles nothing
ABANDONED_AFTER = 90 * 24 * 3600  # seconds without use, for another install's kernels
TEMPORARY_PREFIX = "gnn_planner-kernels-"


class Folders(NamedTuple):
    readable: list[Path]
    writable: Path | None


def is_trusted(status: os.stat_result) -> bool:
    """Whether only this user and root can change a file or folder. Loading a kernel runs what it holds."""
    if os.name == "nt":  # which has no owners or modes to go by
        return True
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def find_folders(package: Path, install: str, version: str) -> Folders:
    """The first folder that can be written, and any before it that were filled while they could be."""
    readable = []
    for root in _candidate_roots(package):
        folder = root / f"{install}-{version}"
        with suppress(OSError):
            root.parent.mkdir(parents=True, exist_ok=True)
            if _make_trusted(root) and _make_trusted(folder):
                readable.append(folder)
                tempfile.TemporaryFile(dir=folder).close()
                os.utime(folder)
                _delete_old_folders(folder, install)
                return Folders(readable, folder)
    return Folders(readable, None)


def _candidate_roots(package: Path) -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen).absolute() / "gnn_planner-kernels"
    else:
        yield package / "__pycache__" / "kernels"
        with suppress(RuntimeError):  # the user has no home
            yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gnn_planner", "kernels")
    # A read-only container may have nothing else than /dev/shm.
    for shared in (os.environ.get("TMPDIR") or "/tmp", "/dev/shm"):
        with suppress(OSError):
            # Another user could take a fixed name first, so later processes look for the random one.
            yield from sorted(Path(shared).glob(f"{TEMPORARY_PREFIX}*"))
            yield Path(tempfile.mkdtemp(prefix=TEMPORARY_PREFIX, dir=shared))


def _make_trusted(folder: Path) -> bool:
    with suppress(FileExistsError):
        folder.mkdir(mode=0o755)
    status = folder.lstat()
    return stat.S_ISDIR(status.st_mode) and is_trusted(status)


def _delete_old_folders(current: Path, install: str) -> None:
    last_used = {}
    for folder in set(current.parent.iterdir()) - {current}:
        with suppress(OSError):  # another process has just deleted it
            last_used[folder] = folder.stat().st_mtime
    own = [folder for folder in last_used if folder.name.startswith(install)]
    superseded = sorted(own, key=last_used.__getitem__, reverse=True)[VERSIONS_KEPT - 1 :]
    abandoned = [folder for folder, used in last_used.items() if time.time() - used > ABANDONED_AFTER]
    for folder in superseded + abandoned:
        shutil.rmtree(folder, ignore_errors=True)
