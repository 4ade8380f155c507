"""`locate`: tell a robot where it stands."""

import math

import click

from gnn_planner.cli.operator.finding import Contact, NoAnswer
from gnn_planner.cli.operator.operating import find_robot, fleet_options, operate, printable
from gnn_planner.errors import InputError
from gnn_planner.world.frame import Pose


# Unknown options are let through so that -1.5 is a coordinate.
@click.command("locate", context_settings={"ignore_unknown_options": True})
@click.argument("robot")
@click.argument("x", type=float)
@click.argument("y", type=float)
@click.argument("yaw", type=float)
@fleet_options
def command(contact: Contact, timeout: float, robot: str, x: float, y: float, yaw: float) -> None:
    """Tell ROBOT, and its AMCL, that it stands at X and Y, facing YAW: metres and radians in the map frame.

    A robot that has a goal then drives on, unless the fleet is stopped. Exits with 1 if it does not answer.
    """
    if not math.isfinite(x + y + yaw):
        raise InputError("pose", "X, Y and YAW must be finite")
    with operate(contact) as operator:
        report = find_robot(operator, robot, contact.expected, timeout)
        if not report.initial_pose_topic:
            raise InputError(printable(report.name), "it takes no initial pose, since it uses no odometry")
        if not (answer := operator.send_initial_pose(report, Pose(x, y, yaw), timeout)):
            last = operator.roster.latest[report.name]
            raise NoAnswer(f"{last.name} did not take the pose in {timeout:g} s. It is {last.summary}")
    click.echo(printable(f"{answer.name}: located at {x:g},{y:g}"))
