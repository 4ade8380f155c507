"""Which robots of a fleet have answered. The commands read this without ROS."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gnn_planner.nodes.reports import Report

_LARGEST_FLEET = 10_000  # that a robot is believed about


class Answer(NamedTuple):
    """A line of the `stopper` node's output, as a JSON list."""

    fleet: str
    name: str
    id: int
    fleet_size: int
    stopped: bool
    warning: str


def absent_robots(heard: Collection["Answer | Report"], expected: Sequence[str]) -> list[str]:
    """By name if a fleet file has given the `expected` ones, and otherwise by id."""
    if expected:
        present = {robot.name for robot in heard}
        return [name for name in expected if name not in present]
    size = min(max((robot.fleet_size for robot in heard), default=0), _LARGEST_FLEET)
    return [f"id {robot}" for robot in sorted(set(range(size)) - {robot.id for robot in heard})]
