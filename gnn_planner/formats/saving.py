"""Changes files so that a full disk, a kill or a power cut leaves no fragment. Failures raise `OSError`."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

DRAFTS = ".*.partial"  # what a kill in mid-write can leave behind


def find_stream(path: Path) -> Path | int | None:
    """What to write to in place, if `path` is no file to replace: a pipe, a device, or our own output.

    /dev/stdout may lead to a file that the shell has opened. That is written through the shell's descriptor.
    """
    if not path.exists():
        return None
    for descriptor in (1, 2):
        with suppress(OSError):  # it is closed
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None if real_path(path).is_file() else path


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, it treats a loop of links alike in every Python."""
    return Path(os.path.realpath(path))


def replace_file(path: Path, content: bytes, set_aside: Path | None = None) -> None:
    """The old file stays until the new is on the disk, and then moves to `set_aside` if that is given.

    Symbolic links are followed. The new file has the old one's permissions.
    """
    target = real_path(path)
    draft = target.with_name(DRAFTS.replace("*", os.urandom(6).hex()))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    try:
        with draft.open("xb") as file:
            if target.exists():
                _copy_permissions(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if set_aside:
            target.replace(set_aside)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def extend_file(path: Path, content: bytes) -> None:
    """Adds all of `content`, or none."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content)
    except BaseException:  # Ctrl-C too
        os.truncate(path, size)
        raise


def _copy_permissions(source: Path, copy: Path) -> None:
    status = source.stat()
    with suppress(OSError):  # only root may give a file away, and some disks know no owners
        os.chown(copy, -1, status.st_gid)
        os.chown(copy, status.st_uid, -1)
    shutil.copymode(source, copy)
