"""A calibrated camera and where it is, in metres. Its optical frame has x right, y down and z forward."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError

MAX_SIDE = 16_384  # pixels
_WORKING_SIDE = 640  # pixels; larger images are shrunk to it
_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_OPTICAL = np.array(
    [(0.0, 0.0, 1.0), (-1.0, 0.0, 0.0), (0.0, -1.0, 0.0)]
)  # its axes in the camera link's frame


class Pose3(NamedTuple):
    position: NDArray[np.float64]  # (3,)
    rotation: NDArray[np.float64]  # (3, 3)

    @classmethod
    def from_angles(cls, numbers: Sequence[float]) -> "Pose3":
        """x, y, z, roll, pitch and yaw, as in URDF."""
        roll, pitch, yaw = (cv2.Rodrigues(turn)[0] for turn in np.diag(np.array(numbers[3:], float)))
        return cls(np.array(numbers[:3], float), yaw @ pitch @ roll)

    @classmethod
    def from_quaternion(cls, position: Sequence[float], xyzw: Sequence[float]) -> "Pose3":
        x, y, z, w = np.array(xyzw) / np.linalg.norm(xyzw)
        cross = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])
        return cls(np.array(position, float), np.eye(3) + 2 * w * cross + 2 * cross @ cross)

    def compose(self, local: "Pose3") -> "Pose3":
        return Pose3(self.position + self.rotation @ local.position, self.rotation @ local.rotation)

    def blend(self, other: "Pose3", share: float) -> "Pose3":
        """`share` of the way to the other pose."""
        turn = cv2.Rodrigues(self.rotation.T @ other.rotation)[0]
        position = self.position + share * (other.position - self.position)
        return Pose3(position, self.rotation @ cv2.Rodrigues(share * turn)[0])


class Camera:
    """Turns images into those of a small pinhole camera, and projects for that one."""

    def __init__(
        self,
        size: tuple[int, int],
        matrix: Sequence[float],
        distortion: Sequence[float] = (),
        model: str = "plumb_bob",
    ) -> None:
        """The width and height, `k`, `d` and `distortion_model` of a CameraInfo."""
        k, d = np.array(matrix, float).reshape(3, 3), np.array(distortion, float)
        if not (min(size) >= 8 and max(size) <= MAX_SIDE):
            raise InputError("camera_info", f"it is {size[0]}x{size[1]}; a side takes 8 to {MAX_SIDE} pixels")
        if not (np.isfinite(k).all() and np.isfinite(d).all() and k[0, 0] > 0 and k[1, 1] > 0):
            raise InputError("camera_info", "it has no focal length; calibrate the camera")
        fisheye = model == "equidistant"
        if (fisheye or d.any()) and len(d) not in _COEFFICIENTS.get(model, ()):
            cause = f"{model!r} with {len(d)} coefficients is not one of {', '.join(_COEFFICIENTS)}"
            raise InputError("camera_info", cause)
        shrink = min(_WORKING_SIDE / max(size), 1.0)
        self.size = max(round(size[0] * shrink), 1), max(round(size[1] * shrink), 1)
        x, y = np.divide(self.size, size)
        self.matrix = np.array([(x, 0, (x - 1) / 2), (0, y, (y - 1) / 2), (0, 0, 1)]) @ k
        self.matrix[2] = 0, 0, 1
        self._valid = np.ones(self.size[::-1], np.bool_)
        self._sources = None  # for each pixel, its x and its y in the distorted image
        if fisheye or d.any():
            lens = cv2.fisheye if fisheye else cv2
            x, y = lens.initUndistortRectifyMap(
                self.matrix, d, np.eye(3), self.matrix, self.size, cv2.CV_32FC1
            )
            self._sources, self._valid = (x, y), _within(x, y, self.size)

    @classmethod
    def pinhole(cls, side: int, field_of_view: float) -> "Camera":
        focal, centre = side / 2 / math.tan(field_of_view / 2), (side - 1) / 2
        return cls((side, side), (focal, 0, centre, 0, focal, centre, 0, 0, 1))

    @property
    def spread(self) -> float:
        """The side of the largest centred square in view, a metre away."""
        centre, focal = self.matrix[:2, 2] + 0.5, self.matrix.diagonal()[:2]
        return float(2 * (np.minimum(centre, self.size - centre) / focal).min())

    def rectify(self, image: NDArray[np.uint8]) -> np.ndarray:
        height, width = image.shape[:2]
        if abs(width * self.size[1] / (height * self.size[0]) - 1) > 0.02:
            raise InputError("image", f"it is {width}x{height}, which is not the shape in its camera_info")
        small = cv2.resize(image, self.size, interpolation=cv2.INTER_AREA)
        if self._sources is None:
            return small
        return cv2.remap(small, *self._sources, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def projection(self, pose: Pose3) -> NDArray[np.float64]:
        """Shape (3, 4), for the camera link at `pose`, which looks along its x with z up."""
        turn = (pose.rotation @ _OPTICAL).T
        return self.matrix @ np.column_stack([turn, -turn @ pose.position])

    def project(self, pose: Pose3, points: np.ndarray) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The pixels (..., 2) of points (..., 3), and which of them are in the picture."""
        projection = self.projection(pose)
        scaled = points @ projection[:, :3].T + projection[:, 3]
        pixels = scaled[..., :2] / np.maximum(scaled[..., 2:], 1e-6)
        shown = (scaled[..., 2] > 0) & _within(pixels[..., 0], pixels[..., 1], self.size)
        x, y = np.rint(pixels[shown]).astype(np.intp).T
        shown[shown] = self._valid[y, x]
        return pixels, shown

    def footprint(self, pose: Pose3, farthest: float) -> NDArray[np.float64]:
        """The picture's corners on the floor, at most `farthest` from under the camera. Shape (4, 2)."""
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * self.size - 0.5
        rays = np.linalg.solve(self.projection(pose)[:, :3], np.column_stack([corners, np.ones(4)]).T).T
        to_floor = pose.position[2] / np.maximum(-rays[:, 2], 1e-9)
        to_limit = farthest / np.maximum(np.hypot(rays[:, 0], rays[:, 1]), 1e-9)
        return pose.position[:2] + rays[:, :2] * np.minimum(to_floor, to_limit)[:, None]


def _within(x: np.ndarray, y: np.ndarray, size: tuple[int, int]) -> NDArray[np.bool_]:
    return (x > -0.5) & (x < size[0] - 0.5) & (y > -0.5) & (y < size[1] - 0.5)
