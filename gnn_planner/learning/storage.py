"""Versioned `.npz` files that a kill cannot leave half-written."""

import zipfile
from pathlib import Path

import numpy as np

from gnn_planner.errors import InputError


def save_arrays(path: Path, version: int, arrays: dict[str, np.ndarray], *, compress: bool) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, version=version, **arrays)  # type: ignore[arg-type]
    partial.replace(path)


def load_arrays(path: Path, version: int) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(path, "the file is damaged; delete it to have it made again") from error
    if (found := arrays.pop("version", None)) != version:
        raise InputError(path, f"format {found} is not known; this release reads {version}")
    return arrays
