"""The bytes of ROS images as RGB arrays, shape (height, width, 3)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError

# Channels, and the conversion. OpenCV names a Bayer pattern from its second row and column.
_ENCODINGS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
# With the bytes of a channel first.
_LAYOUTS = {f"{name}{8 * depth}": (depth, *rest) for name, rest in _ENCODINGS.items() for depth in (1, 2)} | {
    "8uc1": (1, *_ENCODINGS["mono"]),
    "8uc3": (1, *_ENCODINGS["bgr"]),
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2RGB_YUY2)),
}


def decode_raw(
    data: bytes | memoryview, encoding: str, width: int, height: int, step: int, *, big_endian: bool = False
) -> np.ndarray:
    """`step` is the bytes in a row, padding included."""
    if encoding.lower() not in _LAYOUTS:
        raise InputError("image", f"the encoding {encoding!r} is not RGB, BGR, mono, Bayer or YUV 4:2:2")
    depth, channels, conversion = _LAYOUTS[encoding.lower()]
    row = width * channels * depth
    if min(width, height) < 2 or step < row or len(data) < height * step or (channels == 2 and width % 2):
        raise InputError(
            "image", f"{len(data)} bytes in rows of {step} are not {width}x{height} of {encoding}"
        )
    rows = np.frombuffer(data, np.uint8, height * step).reshape(height, step)
    pixels = np.ascontiguousarray(rows[:, :row])
    if depth == 2:  # a 10-bit or 12-bit sensor may use only the low bits
        wide = pixels.view(">u2" if big_endian else "<u2")
        pixels = (wide >> max(int(wide.max()).bit_length() - 8, 0)).astype(np.uint8)
    pixels = pixels.reshape(height, width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_compressed(data: bytes | memoryview) -> NDArray[np.uint8]:
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION  # the calibration is the sensor's, unturned
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:  # no bytes, or more pixels than OpenCV takes
        pixels = None
    if pixels is None:
        raise InputError("image", "it is not a whole JPEG or PNG")
    return np.ascontiguousarray(pixels[..., ::-1], np.uint8)
