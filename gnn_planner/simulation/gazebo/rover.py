"""The simulated ground robot: a round differential-drive base of a TurtleBot3 Burger's size."""

import math
from xml.etree.ElementTree import Element

from gnn_planner.driving.base import Base
from gnn_planner.simulation.gazebo import sdf, topics
from gnn_planner.world.clearance import DEFAULT_RADIUS
from gnn_planner.world.frame import Pose

BASE = Base(max_speed=0.4, max_turn_rate=3.0, acceleration=1.5, turn_acceleration=9.0)
RADIUS = DEFAULT_RADIUS
TURRET_RADIUS = 0.035
LIDAR_HEIGHT = 0.18
RAYS = 360
POSE_RATE = 20.0  # Hz
SCAN_RATE = 5.0

_BODY = sdf.cylinder(RADIUS, 0.02, 0.1)  # clear of the floor, so whatever it touches is a collision
_TURRET = sdf.cylinder(TURRET_RADIUS, 0.1, 0.26)
_WHEEL_RADIUS, _TRACK = 0.033, 0.15
_SUNK = 1e-4  # a robot that only just touches the floor falls through 6 mm of it in the first step
_RESERVE = 2.0  # the motors are this much quicker than `BASE` asks, so that a commanded ramp is followed


def add_rover(world: Element, name: str, start: Pose) -> None:
    model = sdf.add(world, "model", {"pose": (start.x, start.y, -_SUNK, 0, 0, start.yaw)}, name=name)
    # The weight lies low and behind the axle, so that the robot rests on its caster even as it brakes.
    base = sdf.add_link(model, "base", 1.0, (0.003, 0.003, 0.004), (0, 0, 0), (-0.02, 0, 0.03))
    sdf.add_collision(base, "body", _BODY)
    sdf.add_collision(base, "caster", sdf.sphere(0.01, (-0.085, 0, 0.01)), friction=0.0)
    sdf.add_visual(base, "body", _BODY, (0.1, 0.7, 0.3))
    sdf.add_visual(base, "turret", _TURRET, (1.0, 0.6, 0.1), sdf.CAMERA | sdf.LIDAR)
    sdf.add_visual(base, "nose", sdf.box((0.06, 0.03, 0.01), (0.07, 0, 0.1)), (1.0, 0.6, 0.1))
    _add_lidar(base, name)
    _add_bumper(model, base, name)
    _add_drive(model, name)
    sdf.add_pose_publisher(model, POSE_RATE)


def _add_lidar(base: Element, name: str) -> None:
    values = {
        "pose": (0, 0, LIDAR_HEIGHT, 0, 0, 0),
        "topic": topics.in_gazebo(name, topics.SCAN),
        "update_rate": SCAN_RATE,
        "lidar/scan/horizontal/samples": RAYS,
        # Gazebo renders a cube, and a ray exactly on one of its edges gives the range at another edge.
        "lidar/scan/horizontal/min_angle": math.tau * 0.5 / RAYS,
        "lidar/scan/horizontal/max_angle": math.tau * (RAYS - 0.5) / RAYS,
        "lidar/range/min": 0.1,
        "lidar/range/max": 3.5,
        "lidar/noise/type": "gaussian",
        "lidar/noise/stddev": 0.01,
        "lidar/visibility_mask": sdf.LIDAR,
    }
    sdf.add(base, "sensor", values, name="lidar", type="gpu_lidar")


def _add_bumper(model: Element, base: Element, name: str) -> None:
    """Gazebo's contact message has no standard ROS twin, so each one is repeated as an empty message."""
    contacts = topics.in_gazebo(name, "contacts")
    values = {"contact/collision": "body", "contact/topic": contacts}
    sdf.add(base, "sensor", values, name="bumper", type="contact")
    relay = sdf.add_system(model, "triggered-publisher", "TriggeredPublisher")
    sdf.add(relay, "input", type="gz.msgs.Contacts", topic=contacts)
    sdf.add(relay, "output", type="gz.msgs.Empty", topic=topics.in_gazebo(name, topics.BUMP))


def _add_drive(model: Element, name: str) -> None:
    joints = {}
    for side, y in (("left", _TRACK / 2), ("right", -_TRACK / 2)):
        wheel = sdf.add_link(model, side, 0.05, (3e-5,) * 3, (0, y, _WHEEL_RADIUS), (0, 0, 0))
        # A ball touches the floor at one point, so the track is exact and turning on the spot does not skid.
        sdf.add_collision(wheel, "wheel", sdf.sphere(_WHEEL_RADIUS, (0, 0, 0)))
        joints[f"{side}_joint"] = sdf.add_axle(model, side, (0, 1, 0))
    limits = {
        "linear_velocity": BASE.max_speed,
        "angular_velocity": BASE.max_turn_rate,
        "linear_acceleration": _RESERVE * BASE.acceleration,
        "angular_acceleration": _RESERVE * BASE.turn_acceleration,
    }
    values = {
        **joints,
        **{f"max_{quantity}": limit for quantity, limit in limits.items()},
        **{f"min_{quantity}": -limit for quantity, limit in limits.items()},
        "wheel_separation": _TRACK,
        "wheel_radius": _WHEEL_RADIUS,
        "topic": topics.in_gazebo(name, topics.COMMAND),
        "odom_topic": topics.in_gazebo(name, topics.ODOMETRY),
        "odom_publish_frequency": POSE_RATE,
        "frame_id": "odom",
        "child_frame_id": "base_footprint",
    }
    sdf.add_system(model, "diff-drive", "DiffDrive", values)
