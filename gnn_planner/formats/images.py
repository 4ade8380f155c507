"""Map images: the PGM, PNG and BMP files that Nav2's map saver writes."""

import re
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError
from gnn_planner.formats.text import read_bytes
from gnn_planner.world.gridding import check_pixels

MAX_IMAGE_BYTES = 256 * 2**20
_NETPBM = re.compile(rb"P([2356])" + rb"(?:\s|#[^\r\n]*[\r\n])+(\d{1,10})" * 3)  # kind, width, height, white


def read_shades(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Each pixel's grey, 0 to 255, and whether it is opaque. Both are (height, width), top row first."""
    import cv2  # here, so that only those who read an image pay its memory

    data = read_bytes(path, MAX_IMAGE_BYTES)
    check_pixels(path, *_declared_size(path, data))  # a small PNG can unpack to gigabytes
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        image = None
    if image is None:
        raise InputError(path, "the image is damaged or cut short")
    if image.dtype != np.uint8:
        image = cv2.convertScaleAbs(image, alpha=255 / 65535)
    if image.ndim == 2:
        return np.asarray(image, np.uint8), np.ones(image.shape, np.bool_)
    opaque = image[..., 3] == 255 if image.shape[2] == 4 else np.ones(image.shape[:2], np.bool_)
    return np.asarray(cv2.transform(image, np.array([[1 / 3] * 3 + [0]])), np.uint8), opaque


def _declared_size(path: Path, data: bytes) -> tuple[int, int]:
    """Height and width."""
    if data.startswith(b"\x89PNG") and len(data) >= 24:
        return struct.unpack_from(">II", data, 16)[::-1]
    if data.startswith(b"BM") and len(data) >= 26:
        width, height = struct.unpack_from("<ii", data, 18)
        return abs(height), width
    if header := _NETPBM.match(data[:4096]):
        return int(header[3]), int(header[2])
    raise InputError(path, "not a PGM, PNG or BMP image")
