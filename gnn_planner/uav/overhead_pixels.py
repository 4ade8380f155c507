"""Tells floor from obstacles in one picture: an obstacle is much darker, or of another colour."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

_DARK = 0.6  # of the brightness of the floor nearby
_DIMMEST_FLOOR = 0.5  # of the brightest floor in the picture
_TINT = 0.1  # distance from the floor's colour, each as shares of red, green and blue that sum to 1
_LEAST_EXPOSURE = 30.0  # of 255, for the brightest floor
_NEARBY = 3  # cells across


def find_obstacles(
    image: NDArray[np.uint8], cell_pixels: float, floor_colour: Sequence[float]
) -> NDArray[np.bool_] | None:
    """For each pixel of an RGB image in which a cell is `cell_pixels` wide. None if it shows no lit floor."""
    blur = max(round(cell_pixels / 16), 1) * 2 + 1
    smooth = cv2.blur(image.astype(np.float32), (blur, blur))
    total = np.maximum(smooth @ np.ones(3, np.float32), 1)
    if (image[..., 0] == image[..., 1]).all() and (image[..., 1] == image[..., 2]).all():
        floor_colour = (1, 1, 1)  # a monochrome camera
    off_colour = smooth / total[..., None] - np.divide(floor_colour, sum(floor_colour)).astype(np.float32)
    tinted = np.einsum("ijk,ijk->ij", off_colour, off_colour) > _TINT**2
    brightness = np.where(tinted, np.float32(0), total / 3)
    brightest = float(np.percentile(brightness[::4, ::4], 95))
    if brightest < _LEAST_EXPOSURE:
        return None
    # A closing fills in what is dark and narrow, but follows a gradient or the edge of a wide shadow.
    side = min(round(_NEARBY * cell_pixels), max(image.shape)) | 1
    light = cv2.morphologyEx(brightness, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return brightness < _DARK * np.clip(light, _DIMMEST_FLOOR * brightest, brightest)
