"""The robot's real process over DDS. The test plays its base, with exact geometry."""

import os
import secrets
import signal
import time

import numpy as np
import pytest
import rclpy
from arena import cast, wall_boxes
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool

from gnn_planner.fleet.hardware import hardware_processes
from gnn_planner.fleet.processes import simulation_environment
from gnn_planner.fleet.supervisor import start_process, stop_processes
from gnn_planner.nodes import messages
from gnn_planner.nodes.reports import listen_to_reports
from gnn_planner.world.frame import GridFrame, Pose

FRAME = GridFrame(1, 8, 0.6, Pose(-1.0, 2.0, 0.5))
START = FRAME.centre((0, 0))
BOXES = wall_boxes(np.zeros((1, 8), bool), GridFrame(1, 8, 0.6))
AREA = "area: {origin: [-1, 2, 0.5], size: [4.8, 0.6]}"
FLEET = """
version: 1
name: {name}
{grid}
types: {{quick: {{max_speed: 0.4, lidar_no_return: zero, {wiring}}}}}
robots: [{{name: one, type: quick, start: {start}, goal: {goal}}}]
"""
TICK = 0.05


class Base:
    """It keeps its last velocity, as a TurtleBot does. Its clock is a year off."""

    def __init__(self, folder, context):
        self.name, self.folder, self.children = f"sim_{secrets.token_hex(3)}", folder, []
        self.node = node = rclpy.create_node("base", namespace=f"/{self.name}/one", context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(node)
        self.pose, self.twist, self.report, self.ticks, self.boxes = START, Twist(), None, 0, BOXES
        self.silent = set()
        kinds = {"odom": Odometry, "mocap": PoseStamped, "amcl": PoseWithCovarianceStamped, "scan": LaserScan}
        self.topics = {topic: node.create_publisher(kind, topic, 1) for topic, kind in kinds.items()}
        self.stop = node.create_publisher(Bool, f"/{self.name}/stop", 1)
        node.listen = lambda *arguments: node.create_subscription(*arguments)
        listen_to_reports(node, self.name, lambda report: setattr(self, "report", report))

    def start(self, wiring, kind=TwistStamped, grid=AREA):
        self.node.listen(
            kind, "cmd_vel", lambda sent: setattr(self, "twist", getattr(sent, "twist", sent)), 1
        )
        file, goal = self.folder / "fleet.yaml", list(FRAME.centre((0, 7))[:2])
        file.write_text(FLEET.format(name=self.name, grid=grid, wiring=wiring, start=list(START), goal=goal))
        self.children += map(start_process, hardware_processes(file, "one", os.getpid()))

    @property
    def along(self):
        return FRAME.origin.inverse().compose(self.pose).x

    def run(self, until, seconds=60):
        deadline = time.monotonic() + seconds
        while not until():
            assert time.monotonic() < deadline, (self.report, self.twist, self.along)
            end = time.monotonic() + TICK
            while (left := end - time.monotonic()) > 0:
                self.executor.spin_once(timeout_sec=left)
            self.pose = self.pose.compose(Pose(self.twist.linear.x * TICK, 0, self.twist.angular.z * TICK))
            self.ticks += 1
            self._publish_sensors()

    def run_for(self, seconds):
        end = time.monotonic() + seconds
        self.run(lambda: time.monotonic() > end)

    def _publish_sensors(self):
        odom, amcl = Odometry(), PoseWithCovarianceStamped()
        odom.pose.pose = messages.pose_message(START.inverse().compose(self.pose))
        amcl.pose.pose = messages.pose_message(self.pose)
        sweep = cast(FRAME.origin.inverse().compose(self.pose), self.boxes, 0.6, [])
        scan = LaserScan(**sweep._replace(ranges=np.nan_to_num(sweep.ranges, posinf=0).tolist())._asdict())
        due = {
            "odom": (odom, 1),
            "mocap": (PoseStamped(pose=amcl.pose.pose), 1),
            "amcl": (amcl, 40),
            "scan": (scan, 3),
        }
        for topic, (message, every) in due.items():
            if self.ticks % every == 0 and topic not in self.silent:
                message.header.stamp = rclpy.time.Time(seconds=time.time() + 3e7).to_msg()
                message.header.frame_id = "odom" if topic == "odom" else "map"
                self.topics[topic].publish(message)


@pytest.fixture
def base(tmp_path, monkeypatch):
    for name, value in simulation_environment().items():
        monkeypatch.setenv(name, value)
    context = rclpy.Context()
    rclpy.init(context=context)
    base = Base(tmp_path, context)
    yield base
    stop_processes(base.children)
    base.node.destroy_node()
    rclpy.shutdown(context=context)


def stops(base, seconds=2):
    base.run(lambda: base.twist == Twist(), seconds)
    where = base.pose
    base.run_for(0.8)
    return base.pose == where


def drives(base):
    start = base.along
    base.run(lambda: base.twist.linear.x > 0.15 and base.along > start + 0.02)
    return True


def test_each_stop_condition_ends_in_a_zero_command(base):
    base.start("pose_type: PoseStamped, pose_topic: mocap")
    for topic in ("mocap", "scan"):
        assert drives(base)
        base.silent = {topic}
        assert stops(base)
        base.run(lambda topic=topic: base.report.missing == (f"/{base.name}/one/{topic}",), 5)
        base.silent = set()

    assert drives(base)
    base.stop.publish(Bool(data=True))
    assert stops(base) and base.report.state == "stopped"
    base.stop.publish(Bool(data=False))

    assert drives(base)
    base.pose = FRAME.centre((0, 4))  # carried outside its cells
    assert stops(base)
    base.run(lambda: base.along > FRAME.cell_size * 5 and base.twist.linear.x > 0.15)

    face = base.along + 0.33
    base.boxes = np.vstack([BOXES, (face + 0.3, 0.3)])
    base.run(lambda: base.twist == Twist(), 4)
    assert base.along < face - 0.11
    base.boxes = BOXES

    assert drives(base)
    base.children[0].send_signal(signal.SIGINT)
    assert stops(base) and base.children[0].wait(10) == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_odometry_counts_from_the_start_pose_and_a_signal_stops_a_twist_base(base, number):
    base.start("command_type: Twist", Twist)
    base.run(lambda: base.along > 1.0 and base.twist.linear.x > 0.15)
    assert base.report.position == pytest.approx(base.pose[:2], abs=0.45)
    base.children[0].send_signal(number)
    assert stops(base) and base.children[0].wait(10) == 0


def test_odometry_carries_a_seldom_fix_on_a_map_that_comes_by_topic(base):
    base.pose = FRAME.centre((0, 5))  # not where the fleet file has it
    wiring = "pose_type: PoseWithCovarianceStamped, pose_topic: amcl, odometry_topic: odom"
    base.start(wiring, grid="map_topic: map\ngrid_offset: [0, 0]")
    base.run(lambda: base.report and base.report.missing == (f"/{base.name}/one/map",))
    floor = OccupancyGrid(data=[0] * 12 * 96)
    floor.info.height, floor.info.width, floor.info.resolution = 12, 96, 0.05
    floor.info.origin = messages.pose_message(FRAME.origin)
    base.node.create_publisher(OccupancyGrid, "map", messages.LATCHED).publish(floor)
    base.run(lambda: base.report.state == "arrived" and base.twist == Twist())
    assert base.pose[:2] == pytest.approx(FRAME.centre((0, 7))[:2], abs=0.05)


@pytest.mark.parametrize(
    ("wiring", "kind", "cause"),
    [
        ("pose_frame: map", TwistStamped, "pose is in the odom frame"),
        ("pose_frame: odom", Twist, "takes Twist on"),
    ],
)
def test_wrong_wiring_is_named(base, wiring, kind, cause):
    base.start(wiring, kind)
    base.run(lambda: base.report and cause in base.report.reason)
    assert base.pose == START
