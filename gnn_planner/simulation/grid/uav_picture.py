"""What a camera sees of the grid world: walls as boxes, with their sides, and robots as discs."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from gnn_planner.uav.camera import Camera, Pose3
from gnn_planner.world.frame import GridFrame
from gnn_planner.world.grid import Blocked

_FLOOR, _SIDE, _TOP, _ROBOT = range(4)
_COLOURS = np.array([(204, 204, 204), (20, 30, 80), (30, 45, 115), (35, 35, 35)], np.uint8)
_LAYERS = 5  # slices of a wall, from its foot to its top


def render(
    blocked: Blocked,
    frame: GridFrame,
    camera: Camera,
    pose: Pose3,
    *,
    wall_height: float,
    robots: Sequence[tuple[float, float]] = (),
    robot_radius: float = 0.0,
) -> NDArray[np.uint8]:
    """An RGB image from the camera link at `pose`, which must have only floor in view."""
    projection, walls = camera.projection(pose), blocked.view(np.uint8)
    scene = np.full(camera.size[::-1], _FLOOR, np.uint8)
    radius = round(robot_radius * camera.matrix[0, 0] / pose.position[2])
    pixels, shown = camera.project(pose, np.array([(x, y, 0.0) for x, y in robots]).reshape(-1, 3))
    for x, y in np.rint(pixels[shown]).astype(int).tolist():
        cv2.circle(scene, (x, y), radius, (_ROBOT,), cv2.FILLED)
    first, right, below = (np.array(frame.centre(cell)[:2]) for cell in ((0, 0), (0, 1), (1, 0)))
    for z in np.linspace(0, wall_height, _LAYERS):
        plane = np.array([(*(right - first), 0, 0), (*(below - first), 0, 0), (*first, z, 1)]).T
        layer = cv2.warpPerspective(walls, projection @ plane, camera.size, flags=cv2.INTER_NEAREST)
        scene[layer > 0] = _TOP if z == wall_height else _SIDE
    return _COLOURS[scene]
