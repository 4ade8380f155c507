"""One real Gazebo run, driven blindly through the ordinary topics, with no robot's node in it."""

import math
import os
import subprocess
import time
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, Image, LaserScan

from gnn_planner.bringup.gazebo_backend import prepare_gazebo
from gnn_planner.bringup.processes import simulation_environment
from gnn_planner.bringup.run_options import GazeboOptions
from gnn_planner.bringup.simulated_run import prepare_simulation
from gnn_planner.bringup.supervisor import start_process, stop_processes
from gnn_planner.formats.movingai import write_scenario
from gnn_planner.nodes.messages import pose_of
from gnn_planner.nodes.polled import seconds_of
from gnn_planner.simulation.gazebo.rover import TURRET_RADIUS
from gnn_planner.world.frame import Pose
from gnn_planner.world.scenario import Scenario

pytestmark = pytest.mark.slow
# Robot 0 rams the wall, 1 rams 2, 3 drives a circle, and 4 stands and looks at 5 and at the box.
ROWS = ("0@.12.", "..3...", "5.....", "4.....")
SPEEDS = {0: (0.3, 0.0), 1: (0.1, 0.0), 3: (0.3, 2.5)}
NOISE, BOX_AT, BOX_FOR, SETPOINT = 0.03, 2.0, 3.0, (1.8, 1.2, 3.0)
ORIGIN = Pose(0.2, -0.3, 0.2)  # of the Nav2 map
HEARD = {
    "robot_0/pose": PoseStamped,
    "robot_3/odom": Odometry,
    "robot_3/true_pose": PoseStamped,
    "robot_3/pose": PoseStamped,
    "robot_4/pose": PoseStamped,
    "uav/pose": PoseStamped,
    "uav/image": Image,
    "uav/camera_info": CameraInfo,
    **{f"robot_{robot}/scan": LaserScan for robot in range(6)},
}


@pytest.fixture(scope="module")
def run(gazebo, tmp_path_factory):
    folder, marks = tmp_path_factory.mktemp("gazebo") / "a b: #é", np.array(list(map(list, ROWS)))
    folder.mkdir()
    starts = [np.argwhere(marks == str(robot))[0] for robot in range(6)]
    write_scenario(folder / "room.scen", Scenario("", marks == "@", starts, [*starts[:4], (3, 3), starts[5]]))
    options = GazeboOptions(
        scenario=folder / "room.scen", uav=True, max_steps=4, pose_noise=NOISE, box_at=BOX_AT, box_for=BOX_FOR
    )
    return play(options, folder, SPEEDS)


@pytest.fixture(scope="module")
def nav2_run(gazebo, tmp_path_factory):
    """A turned room of 3.6 by 2.4 m with a pillar and a thin post, where a robot drives until it hits."""
    (folder := tmp_path_factory.mktemp("nav2") / "a b: #é").mkdir()
    greys = np.full((48, 72), 254)
    greys[18:30, 30:42], greys[8:10, 50:52] = 205, 0
    (folder / "room.pgm").write_text("P2 72 48 255 " + " ".join(map(str, greys[::-1].flat)))
    (folder / "room.yaml").write_text(f"{{image: room.pgm, resolution: 0.05, origin: {list(ORIGIN)}}}")
    options = GazeboOptions(scenario=folder / "room.yaml", robots=1, uav=True, max_steps=5)
    return play(options, folder, {0: (0.4, 0.0)}), greys != 254


def play(options, folder, speeds):
    fleet, _, processes = prepare_gazebo(prepare_simulation(options, os.getpid()), folder)
    children = [start_process(process, stdout=subprocess.PIPE, text=True) for process in processes]
    try:
        heard = drive(fleet.name, children[0], speeds)
    finally:
        stop_processes(children)
    outputs = [child.communicate()[0] for child in children]
    return SimpleNamespace(fleet=fleet, heard=heard, output=outputs[0], ends=[c.returncode for c in children])


def drive(namespace, referee, speeds):
    context, heard = rclpy.Context(), defaultdict(list)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in simulation_environment().items():
            patch.setenv(name, value)
        rclpy.init(context=context)
        node = rclpy.create_node("driver", namespace=namespace, context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    for topic, kind in HEARD.items():
        node.create_subscription(kind, topic, heard[topic].append, 100)
    orders = [(node.create_publisher(PoseStamped, "uav/setpoint", 1), PoseStamped())]
    place = orders[0][1].pose.position
    place.x, place.y, place.z = SETPOINT
    for robot, velocity in speeds.items():
        orders.append((node.create_publisher(TwistStamped, f"robot_{robot}/cmd_vel", 1), TwistStamped()))
        orders[-1][1].twist.linear.x, orders[-1][1].twist.angular.z = velocity
    node.create_timer(0.2, lambda: [publisher.publish(message) for publisher, message in orders])
    deadline = time.monotonic() + 240
    while referee.poll() is None and time.monotonic() < deadline:
        executor.spin_once(timeout_sec=0.1)
    node.destroy_node()
    context.shutdown()
    return heard


def ranges_towards(scan, angle, spread):
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    return np.array(scan.ranges)[np.cos(angles - angle) > math.cos(spread)]


def test_a_wall_and_a_teammate_are_counted_and_the_floor_is_not(run):
    contacts = [line.split(": ")[1] for line in run.output.splitlines() if "has touched" in line]
    assert [line.split(" at ")[0] for line in contacts] == [
        "robot_0 has touched an obstacle",
        "robot_1 has touched robot_2",
    ], run.output
    assert ", 2 collisions" in run.output
    assert "robot_4, at (0.30, 0.30) m and 1.80 m from its goal, is silent" in run.output
    assert run.ends[0] == 1
    assert not any(run.ends[1:])


def test_odometry_counts_from_zero_and_follows_the_truth(run):
    truth = {seconds_of(m.header.stamp): pose_of(m.pose) for m in run.heard["robot_3/true_pose"]}
    odometry = {seconds_of(m.header.stamp): pose_of(m.pose.pose) for m in run.heard["robot_3/odom"]}
    start, times = run.fleet.robots[3].start, truth.keys() & odometry.keys()
    assert np.ptp([pose.y for pose in truth.values()]) == pytest.approx(2 * 0.3 / 2.5, abs=0.02)
    assert max(math.dist(start.compose(odometry[t])[:2], truth[t][:2]) for t in times) < 0.03


def test_the_pose_drifts_only_as_a_robot_travels_and_the_fleet_file_says_by_how_much(run):
    standing = np.array([pose_of(m.pose) for m in run.heard["robot_4/pose"]])
    assert 0 < standing.std(axis=0).max() < NOISE / 10
    truth, told = (
        {seconds_of(m.header.stamp): pose_of(m.pose)[:2] for m in run.heard[f"robot_3/{topic}"]}
        for topic in ("true_pose", "pose")
    )
    errors = np.array([np.subtract(told[time], truth[time]) for time in truth.keys() & told.keys()])
    assert errors.std(axis=0).max() > NOISE / 5 and abs(errors).max() < 4 * NOISE
    assert {member.base.pose_error for member in run.fleet.robots} == {NOISE}


def test_the_lidar_sees_walls_and_only_the_turret_of_a_teammate(run):
    scan = run.heard["robot_4/scan"][-1]
    assert np.median(ranges_towards(scan, math.pi, 0.1)) == pytest.approx(0.3, abs=0.015)
    assert min(scan.ranges) > 0.25  # nothing of itself, and no stray ray
    ahead = ranges_towards(scan, math.pi / 2, 0.25)
    turret = ahead[ahead < 0.8]
    assert len(turret) == pytest.approx(math.degrees(2 * TURRET_RADIUS / 0.6), abs=1.5)
    assert np.median(turret) == pytest.approx(0.6 - TURRET_RADIUS, abs=0.02)


def test_the_box_comes_and_goes(run):
    assert "a box is at (1.50, 0.30) m, in robot 4's way" in run.output
    ahead = [np.median(ranges_towards(scan, 0, 0.05)) for scan in run.heard["robot_4/scan"]]
    assert (ahead[0], min(ahead), ahead[-1]) == pytest.approx((3.3, 0.93, 3.3), abs=0.03)


def red_at(run, x, y, z):
    """In the UAV's last picture, whose top is the map's +x."""
    image, focal = run.heard["uav/image"][-1], run.heard["uav/camera_info"][-1].k[0]
    (place,) = (m.pose.position for m in run.heard["uav/pose"] if m.header.stamp == image.header.stamp)
    assert (place.x, place.y, place.z) == pytest.approx(SETPOINT, abs=0.1)
    red, scale = (
        np.array(image.data).reshape(image.height, image.width, 3)[..., 0],
        focal / (place.z - 0.05 - z),
    )
    return red[
        round(image.height / 2 - (x - place.x) * scale), round(image.width / 2 - (y - place.y) * scale)
    ]


def test_the_uav_flies_to_its_setpoint_and_sees_the_wall_where_it_is(run):
    assert red_at(run, 0.9, 2.1, 0.3) < 100 < red_at(run, 0.9, 0.3, 0.0)


def test_a_nav2_maps_pixels_are_what_the_lidar_and_the_camera_see(nav2_run):
    run, solid = nav2_run
    scan, pose = (
        run.heard["robot_0/scan"][-1],
        ORIGIN.inverse().compose(pose_of(run.heard["robot_0/pose"][-1].pose)),
    )
    angles = pose.yaw + scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    steps = np.arange(0, 5, 0.005)
    rows, cols = (
        np.clip((start + np.outer(along(angles), steps)) // 0.05 + 1, 0, side + 1).astype(int)
        for start, along, side in zip((pose.y, pose.x), (np.sin, np.cos), solid.shape, strict=True)
    )
    expected = steps[np.pad(solid, 1, constant_values=True)[rows, cols].argmax(axis=1)]
    assert np.mean(abs(np.minimum(scan.ranges, 3.5) - np.minimum(expected, 3.5)) < 0.05) > 0.9
    pillar, floor = (ORIGIN.compose(Pose(x, 1.2))[:2] for x in (1.8, 1.3))
    assert red_at(run, *pillar, 0.3) < 100 < red_at(run, *floor, 0.0)


def test_a_nav2_maps_pixels_stop_a_robot(nav2_run):
    run, _ = nav2_run
    assert "robot_0 has touched an obstacle" in run.output
    x, y, _ = ORIGIN.inverse().compose(pose_of(run.heard["robot_0/pose"][-1].pose))
    assert 0.1 < x < 3.5 and 0.1 < y < 2.3
