"""The robots of a fleet, and the rules for their names and topics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from gnn_planner.driving.base import Base
from gnn_planner.errors import InputError
from gnn_planner.fleet.names import is_name
from gnn_planner.fleet.robot_topics import RobotTopics
from gnn_planner.world.frame import Pose

UAV_NAME = "uav"
_TOPIC = re.compile(r"(?=.{1,200}$)/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class Member:
    """Its id is its place in the fleet's list. Poses are in the map frame."""

    name: str
    base: Base = field(default_factory=Base)
    topics: RobotTopics = field(default_factory=RobotTopics)
    start: Pose | None = None
    goal: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        check_name("name", self.name)
        if self.name.lower() == UAV_NAME:
            raise InputError("name", f"{self.name} is kept for the UAV")
        topics = self.topics
        if topics.odometry_topic and topics.pose_type == "tf":
            raise InputError("odometry_topic", "tf includes odometry already; remove it")
        if topics.pose_frame == "odom" and (topics.odometry_topic or topics.pose_type == "tf"):
            raise InputError("pose_frame", "it must be map, with tf or an odometry_topic")
        if topics.pose_frame == "odom" and self.start is None:
            cause = "odometry starts at zero wherever the robot stands, so give `start: [x, y, yaw]`"
            raise InputError("start", f"{cause}, or a pose in the map frame and `pose_frame: map`")
        for key, topic in self.used_topics.items():
            check_topic(key, topic)

    @property
    def used_topics(self) -> dict[str, str]:
        """Those that it uses, by their keys."""
        keys = ["command_topic", "scan_topic"]
        keys += ["pose_topic"] * (self.topics.pose_type != "tf")
        keys += ["odometry_topic"] * bool(self.topics.odometry_topic)
        keys += ["initial_pose_topic"] * bool(self.topics.initial_pose_topic)
        return {key: getattr(self.topics, key) for key in keys}


def check_name(key: str, name: str) -> None:
    """Names become ROS namespaces, and appear in pages, worlds and tables."""
    if not is_name(name):
        rule = "a letter, then up to 31 letters, digits and single underscores"
        raise InputError(key, f"{name[:40]!r} cannot be a ROS name; use {rule}")


def check_topic(key: str, topic: str) -> None:
    if not _TOPIC.fullmatch(topic):
        raise InputError(key, f"{topic[:60]!r} is not a ROS topic name")


def check_distinct(fleet_name: str, members: Sequence[Member]) -> None:
    names: set[str] = set()
    users: dict[str, str] = {}
    for member in members:
        if member.name.lower() in names:
            raise InputError("robots", f"two are named {member.name}")
        names.add(member.name.lower())
        claimed = {
            key: topic if topic.startswith("/") else f"/{fleet_name}/{member.name}/{topic}"
            for key, topic in member.used_topics.items()
        }
        if member.topics.pose_type == "tf":  # all robots read the one /tf
            claimed["base_frame"] = member.topics.base_frame
        for key, resolved in claimed.items():
            use = f"{member.name}'s {key}"
            if (first := users.setdefault(resolved, use)) != use:
                raise InputError("robots", f"{first} and {use} are both {resolved}; each needs its own")
