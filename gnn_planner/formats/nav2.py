"""Nav2's maps: a YAML file that names an image."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError
from gnn_planner.formats.images import read_shades
from gnn_planner.formats.sections import parse_section, within
from gnn_planner.formats.text import find_beside
from gnn_planner.world.frame import Pose
from gnn_planner.world.gridding import FineMap, is_free

UNMAPPED_GREY = 205  # the saver's unknown, which its own free_thresh of 0.25 reads back as free


@dataclass(frozen=True, kw_only=True)
class _Description:
    image: str
    resolution: float
    origin: Pose
    negate: bool = False
    occupied_thresh: float = within(0.65, 0, 1)
    free_thresh: float = within(0.196, 0, 1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"


def describes_map(content: dict[str, Any]) -> bool:
    return not {"image", "resolution"}.isdisjoint(content)


def find_image(path: Path, content: dict[str, Any]) -> Path:
    return find_beside(path, parse_section(_Description, content, path).image, "image")


def read_fine_map(path: Path, content: dict[str, Any]) -> FineMap:
    """`content` is the YAML at `path`. Only pixels that are known to be free are free."""
    described = parse_section(_Description, content, path)
    if described.free_thresh > described.occupied_thresh:
        raise InputError(path, "free_thresh is above occupied_thresh")
    shades, opaque = read_shades(find_image(path, content))
    free = _free_shades(described)[shades[::-1]] & opaque[::-1]
    return FineMap(path, free, described.resolution, described.origin)


def _free_shades(described: _Description) -> NDArray[np.bool_]:
    """Whether each of the 256 greys is free."""
    shades = np.arange(256)
    if described.mode == "raw":
        return is_free(shades)
    lightness = 255 - shades if described.negate else shades
    unmapped = (shades == UNMAPPED_GREY) | (lightness == UNMAPPED_GREY)
    return ((255 - lightness) / 255 < described.free_thresh) & ~unmapped
