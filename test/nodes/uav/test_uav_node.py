"""The UAV's process over real DDS."""

import os
import secrets
import time

import cv2
import numpy as np
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PolygonStamped, PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, CompressedImage

from gnn_planner.bringup.hardware_backend import hardware_processes
from gnn_planner.bringup.processes import simulation_environment
from gnn_planner.bringup.supervisor import start_process, stop_processes
from gnn_planner.nodes import messages
from gnn_planner.nodes.qos import LATCHED
from gnn_planner.simulation.grid.uav_picture import render
from gnn_planner.uav.camera import Camera, Pose3
from gnn_planner.uav.config import STRAIGHT_DOWN
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.maps import maze_map

pytestmark = pytest.mark.slow
FRAME = GridFrame(7, 9, 0.5, Pose(-1, 2))
MAZE = maze_map(7, 9, 0.3, np.random.default_rng(0))
CAMERA = Camera.pinhole(200, 1.2)
X, Y, Z = 1.2, 3.8, 5.0
FLEET = """
version: 1
name: {name}
cell_size: 0.5
{grid}
robots: [{{name: one, start: [-0.75, 2.25, 0]}}]
uav: {{image_type: CompressedImage, {uav}}}
"""
AREA = "area: {origin: [-1, 2, 0], size: [4.5, 3.5]}"


class Rig:
    """Plays a camera, and keeps what the UAV's node publishes."""

    def __init__(self, folder, context):
        self.name, self.folder, self.children = f"sim_{secrets.token_hex(3)}", folder, []
        self.node = rclpy.create_node("rig", namespace=f"/{self.name}/uav", context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.maps, self.outlines, self.setpoints, self.statuses = [], [], [], []
        listen = self.node.create_subscription
        listen(OccupancyGrid, f"/{self.name}/overhead_map", self.maps.append, LATCHED)
        listen(PolygonStamped, "footprint", self.outlines.append, 1)
        listen(PoseStamped, "setpoint", self.setpoints.append, 100)
        listen(DiagnosticArray, "/diagnostics", lambda array: self.statuses.extend(array.status), 100)
        self.images = self.node.create_publisher(CompressedImage, "image/compressed", 1)
        self.infos = self.node.create_publisher(CameraInfo, "camera_info", 1)
        self.poses = self.node.create_publisher(Odometry, "pose", 10)
        self.second = 0

    def start(self, uav, grid=AREA):
        file = self.folder / "fleet.yaml"
        file.write_text(FLEET.format(name=self.name, uav=uav, grid=grid))
        (process,) = hardware_processes(file, "uav", os.getpid())
        self.children.append(start_process(process))

    def show(self, data=None, lag=0):
        """The vehicle dashes by, so a picture is right only with the pose that is halfway between two."""
        self.second += 1
        pose = Pose3.from_angles((X, Y, Z, 0, 0, 0)).compose(Pose3.from_angles(STRAIGHT_DOWN))
        image = CompressedImage(format="jpeg")
        image.data.frombytes(
            data or cv2.imencode(".jpg", render(MAZE, FRAME, CAMERA, pose, wall_height=0.3))[1]
        )
        image.header.stamp.sec, image.header.stamp.nanosec = self.second + lag, 100_000_000
        self.infos.publish(CameraInfo(width=200, height=200, k=CAMERA.matrix.ravel()))
        self.images.publish(image)
        for nanosec, x in ((0, X - 0.5), (200_000_000, X + 0.5)):
            odometry = Odometry()
            odometry.header.stamp.sec, odometry.header.stamp.nanosec = self.second, nanosec
            position = odometry.pose.pose.position
            position.x, position.y, position.z = x, Y, Z
            self.poses.publish(odometry)

    def until(self, condition, act=lambda: None):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline and self.children[0].poll() is None, self.said()
            act()
            self.wait(0.1)

    def wait(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def said(self):
        own = [status.message for status in self.statuses if status.name == f"{self.name}: uav"]
        return own[-1] if own else ""

    def has_mapped(self):
        return self.maps and np.array_equal(messages.values_of(self.maps[-1]), 100 * MAZE[::-1])


@pytest.fixture
def rig(tmp_path, monkeypatch):
    for name, value in simulation_environment().items():
        monkeypatch.setenv(name, value)
    context = rclpy.Context()
    context.init()
    rig = Rig(tmp_path, context)
    yield rig
    stop_processes(rig.children)
    rig.node.destroy_node()
    context.shutdown()


def test_a_piloted_drone_maps_and_says_what_is_wrong_and_is_never_steered(rig):
    rig.start("pose_type: Odometry")
    rig.until(lambda: rig.said() == "waiting for image/compressed, camera_info, pose")
    rig.until(lambda: "JPEG" in rig.said(), lambda: rig.show(b"no picture"))
    rig.until(lambda: "match: arrival" in rig.said(), lambda: rig.show(lag=10_000))
    assert not rig.maps
    rig.until(lambda: rig.has_mapped() and rig.outlines and rig.said() == "mapping", rig.show)
    assert len(rig.maps) == 1
    assert messages.frame_of(rig.maps[0]) == FRAME
    corners = np.array([(point.x, point.y) for point in rig.outlines[-1].polygon.points])
    assert np.allclose(abs(corners - (X, Y)), Z * np.tan(0.6), atol=1e-3)
    assert not rig.node.count_publishers(f"/{rig.name}/uav/setpoint")


def test_a_fixed_camera_needs_no_pose_and_may_take_its_grid_from_a_topic(rig):
    rig.start(f"fixed_pose: [{X}, {Y}, {Z}, 0, 0, 0]", grid=f"map_topic: /{rig.name}/plan")
    plan = messages.grid_message(np.zeros(MAZE.shape, np.uint8), FRAME)
    rig.node.create_publisher(OccupancyGrid, f"/{rig.name}/plan", LATCHED).publish(plan)
    rig.until(rig.has_mapped, lambda: rig.show(lag=10_000))
    assert messages.frame_of(rig.maps[-1]) == FRAME


def test_setpoints_stay_in_the_geofence_and_end_with_the_poses(rig):
    rig.start("pose_type: Odometry, fly: true, geofence: [1.6, 3, 2, 4], altitude: 5")
    rig.until(lambda: len(rig.setpoints) > 15, rig.show)
    points = np.array([(each.pose.position.x, each.pose.position.y) for each in rig.setpoints])
    assert ((points >= (1.6, 3)) & (points <= (2, 4))).all()
    assert points[-1, 0] == 1.6  # as near to the map's middle as it may go
    rig.until(lambda: rig.said() == "waiting for pose")
    rig.setpoints.clear()
    rig.wait(0.5)
    assert not rig.setpoints
