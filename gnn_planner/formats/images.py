"""Map images: the PGM, PNG and BMP files that Nav2's map saver writes."""

import re
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError
from gnn_planner.formats.text import read_bytes, read_text
from gnn_planner.world.gridding import check_pixels

MAX_IMAGE_BYTES = 128 * 2**20
_DAMAGED = "the image is damaged or cut short"
# After an optional BOM: the kind, width, height and the value of white.
_PGM_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*P([25])" + rb"(?:\s|#[^\r\n]*[\r\n])+(\d{1,10})" * 3 + rb"\s")


def read_shades(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Each pixel's grey, 0 to 255, and whether it is opaque. Both are (height, width), top row first."""
    data = read_bytes(path, MAX_IMAGE_BYTES)
    if header := _PGM_HEADER.match(data[:4096]):
        shades = _decode_pgm(path, data, header)
        return shades, np.ones(shades.shape, np.bool_)
    if data.startswith(b"\x89PNG") and len(data) >= 26:
        width, height = struct.unpack_from(">II", data, 16)
    elif data.startswith(b"BM") and len(data) >= 26:
        width, height = map(abs, struct.unpack_from("<ii", data, 18))
    else:
        raise InputError(path, "not a PGM, PNG or BMP image")
    check_pixels(path, height, width)  # first, since a small PNG can unpack to gigabytes
    return _decode_packed(path, data)


def _decode_pgm(path: Path, data: bytes, header: re.Match[bytes]) -> NDArray[np.uint8]:
    """OpenCV would ignore the value of white, and so turn a floor into a wall."""
    kind, width, height, white = map(int, header.groups())
    check_pixels(path, height, width)
    if kind == 2:
        digits = re.sub(r"\A\s*P2|#[^\r\n]*", "", read_text(path))
        if re.search(r"[^0-9\s]", digits, re.ASCII):
            raise InputError(path, _DAMAGED)
        values = np.fromstring(digits, np.int64, sep=" ")[3:]
    else:
        pixel = np.dtype(">u2" if white > 255 else "u1")
        start, size = header.end(), height * width * pixel.itemsize
        start += data[start - 1 : start + 1] == b"\r\n" and len(data) > start + size
        values = np.frombuffer(
            memoryview(data)[start : start + size] if len(data) >= start + size else b"", pixel
        )
    if not 0 < white < 2**16 or len(values) != height * width or values.max() > white:
        raise InputError(path, _DAMAGED)
    return np.rint(np.linspace(0, 255, white + 1)).astype(np.uint8)[values].reshape(height, width)


def _decode_packed(path: Path, data: bytes) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    import cv2  # here, so that only those who need it pay its memory

    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        raise InputError(path, _DAMAGED) from error
    if image is None:
        raise InputError(path, _DAMAGED)
    white = 255 if image.dtype == np.uint8 else 65535
    if image.ndim == 2:
        opaque = image != _transparent_grey(data)
    else:
        opaque = image[..., 3] == white if image.shape[2] == 4 else np.ones(image.shape[:2], np.bool_)
        image = cv2.transform(image, np.array([[1 / 3] * 3 + [0]]))  # the mean of the colours
    return np.asarray(cv2.convertScaleAbs(image, alpha=255 / white), np.uint8), opaque


def _transparent_grey(data: bytes) -> int:
    """A grey PNG may name one, which OpenCV ignores. It is -1 if there is none."""
    chunk = re.search(rb"\0\0\0\x02tRNS(..)", data[: data.find(b"IDAT")], re.DOTALL)
    if not chunk or not data.startswith(b"\x89PNG"):
        return -1
    bits = data[24]
    return int.from_bytes(chunk[1], "big") * (255 // (2**bits - 1) if bits < 8 else 1)
