"""The robots of a fleet, and the rules for their names and topics."""

from collections.abc import Sequence
from typing import Annotated, Any

from gnn_planner.driving.base import Base
from gnn_planner.errors import InputError
from gnn_planner.fleet.names import UAV, is_name
from gnn_planner.fleet.robot_topics import RobotTopics
from gnn_planner.schema import inline, schema
from gnn_planner.value_rules import Number, converter, listed, require
from gnn_planner.world.goal import Goal
from gnn_planner.world.gridding import GivenPose

_NAME_RULE = "a letter, then up to 31 letters, digits and single underscores"
# Names become ROS namespaces, and appear in pages, worlds and tables.
RosName = Annotated[str, require(is_name, f"cannot be a ROS name; use {_NAME_RULE}")]
_GOAL: Any = Annotated[tuple[Number, ...], listed("[x, y] or [x, y, yaw], in metres and radians", [2, 3])]


def _read_goal(given: Any, _: object) -> Goal:
    """A goal that takes any heading is written with an empty yaw."""
    any_heading = isinstance(given, list | tuple) and len(given) == 3 and given[2] is None
    return Goal(*converter.structure(given[:2] if any_heading else given, _GOAL))


@schema
class Member:
    """Its id is its place in the fleet's list. Poses are in the map frame."""

    name: RosName
    start: GivenPose | None = None
    goal: Annotated[Goal, _read_goal] | None = None
    base: Base = inline(Base)
    topics: RobotTopics = inline(RobotTopics)

    def __post_init__(self) -> None:
        if self.name.lower() == UAV:
            raise InputError("name", f"{self.name} is kept for the UAV")
        if self.topics.pose_frame == "odom" and self.start is None:
            cause = "odometry starts at zero wherever the robot stands, so give `start: [x, y, yaw]`"
            raise InputError("start", f"{cause}, or a pose in the map frame and `pose_frame: map`")


def check_distinct(fleet_name: str, members: Sequence[Member]) -> None:
    names: set[str] = set()
    users: dict[str, str] = {}
    for member in members:
        if member.name.lower() in names:
            raise InputError("robots", f"two are named {member.name}")
        names.add(member.name.lower())
        claimed = {
            key: topic if topic.startswith("/") else f"/{fleet_name}/{member.name}/{topic}"
            for key, topic in member.topics.in_use.items()
        }
        if member.topics.pose_type == "tf":  # all robots read the one /tf
            claimed["base_frame"] = member.topics.base_frame
        for key, resolved in claimed.items():
            use = f"{member.name}'s {key}"
            if (first := users.setdefault(resolved, use)) != use:
                raise InputError("robots", f"{first} and {use} are both {resolved}; each needs its own")
