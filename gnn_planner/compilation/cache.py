"""numba's `njit`, with a cache that follows the package's whole source.

numba's own cache looks only at a kernel's file, though the machine code also holds the kernels and constants
that it takes from other files. It also fails on import where it has nowhere to write.
"""

import fcntl
import functools
import hashlib
import inspect
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from gnn_planner.compilation.folders import Folders, find_folders, is_trusted

_PACKAGE = Path(__file__).parent.parent


def cached_njit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Use this in place of `njit(cache=True)`, bare or with `njit`'s options."""
    if function is None:
        return functools.partial(cached_njit, **options)
    kernel = numba.njit(**options)(function)
    kernel._cache = _KernelCache(function)  # numba's public settings would reach the user's kernels too
    return kernel


class _KernelCache(NullCache):
    """One file for each signature and processor. With no index to share, processes need no lock."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._module_source = _digest(Path(inspect.getfile(function)).read_bytes())  # it may be a reload

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        target_context.refresh()
        name = self._file_name(sig, target_context.codegen())
        for folder in _folders().readable:
            # zlib's checksum finds a file that a power cut has damaged.
            with suppress(OSError, zlib.error), (folder / name).open("rb") as file:
                if is_trusted(os.fstat(file.fileno())):  # a folder above may have been swapped since
                    saved_signature, code = pickle.loads(zlib.decompress(file.read()))
                    if saved_signature == sig:
                        return CompileResult._rebuild(target_context, *code)
        return None

    def save_overload(self, sig: Any, cres: CompileResult) -> None:
        if cres.library.has_dynamic_globals:  # which are addresses in this process
            return
        if _read_version() != _VERSION:  # this process may have modules of both versions
            return
        if (folder := _folders().writable) is None:
            _warn_not_kept("no folder can be written")
            return
        partial = folder / f"{uuid.uuid4().hex}.partial"
        try:
            with open(partial, "xb", opener=functools.partial(os.open, mode=0o644)) as file:
                file.write(zlib.compress(dumps((sig, cres._reduce())), level=1))
            partial.replace(folder / self._file_name(sig, cres.codegen))
        except OSError as error:
            _warn_not_kept(f"{folder}: {error.strerror}")
            with suppress(OSError):
                partial.unlink()

    def _file_name(self, signature: Any, codegen: Any) -> str:
        return f"{self._name}-{_digest(self._module_source, signature, codegen.magic_tuple())}"


@contextmanager
def turn_to_compile() -> Iterator[None]:
    """Processes that start together take turns, so that one compiles and the rest read what it has kept."""
    with ExitStack() as stack:
        with suppress(OSError):  # as on a file system with no locks, where each compiles for itself
            if folder := _folders().writable:
                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@functools.cache
def _folders() -> Folders:
    return find_folders(_PACKAGE, _digest(_PACKAGE.resolve(), Path(sys.prefix).resolve()), _VERSION)


@functools.cache
def _warn_not_kept(cause: str) -> None:
    print(f"warning: compiled kernels are not kept ({cause}); set NUMBA_CACHE_DIR", file=sys.stderr)


def _read_version() -> str:
    """Stands for all that the machine code depends on. Not for files' times, which installers set freely."""
    sources = {}
    for folder, subfolders, names in os.walk(_PACKAGE, followlinks=True):
        subfolders[:] = set(subfolders) - {"__pycache__"}
        for path in (Path(folder, name) for name in names if name.endswith(".py")):
            with suppress(FileNotFoundError):  # a link to a file that is gone
                sources[str(path.relative_to(_PACKAGE))] = hashlib.sha256(path.read_bytes()).digest()
    return _digest(sorted(sources.items()), sys.version, numba.__version__, np.__version__)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


_VERSION = _read_version()  # now, as the modules are being imported
