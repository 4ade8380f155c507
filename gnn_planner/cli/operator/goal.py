"""`goal`: send a running robot somewhere."""

import math
import time
from typing import TYPE_CHECKING

import click

from gnn_planner.cli.operator.finding import Contact, NoAnswer
from gnn_planner.cli.operator.operating import check_seconds, find_robot, fleet_options, operate, printable
from gnn_planner.errors import InputError
from gnn_planner.world.frame import Pose
from gnn_planner.world.goal import Goal

if TYPE_CHECKING:
    from gnn_planner.nodes.operator.client import Operator
    from gnn_planner.nodes.reports import Report


# Unknown options are let through so that -1.5 is a coordinate.
@click.command("goal", context_settings={"ignore_unknown_options": True})
@click.argument("robot")
@click.argument("x", type=float)
@click.argument("y", type=float)
@click.option("--yaw", type=float, metavar="RAD", help="The heading to end with. By default, any.")
@click.option("--cell", is_flag=True, help="X and Y are a cell's column and row, as in scenario files.")
@click.option("--wait", is_flag=True, help="Follow the robot until it arrives.")
@click.option(
    "--patience",
    default=60.0,
    metavar="S",
    callback=check_seconds,
    help="With --wait, give up on a robot that reaches no new cell for this long.",
)
@fleet_options
def command(
    contact: Contact,
    timeout: float,
    robot: str,
    x: float,
    y: float,
    yaw: float | None,
    cell: bool,
    wait: bool,
    patience: float,
) -> None:
    """Send ROBOT, a name or an id, to X and Y: metres in the map frame.

    Exits with 2 if the robot rejects the goal, and with 1 if it does not answer or, with --wait, arrive.
    """
    if cell and not (x.is_integer() and y.is_integer()):
        raise InputError("--cell", "X and Y must be whole numbers")
    if yaw is not None and not math.isfinite(yaw):
        raise InputError("--yaw", "it must be finite")
    with operate(contact) as operator:
        report = find_robot(operator, robot, contact.expected, timeout)
        if cell:
            x, y, _ = _centre(report, x, y)
        answer = operator.send_goal(report.name, Goal(x, y, yaw), timeout)
        if answer is None:
            last = operator.roster.latest[report.name]
            later = "; it will answer once it knows where it is" if last.cell is None else ""
            raise NoAnswer(f"{last.name} did not answer in {timeout:g} s. It is {last.summary}{later}")
        if answer.state == "rejected":
            raise InputError(printable(answer.name), printable(answer.summary))
        _show(answer)
        if answer.warning:
            click.echo(printable(f"warning: {answer.warning}"), err=True)
        if wait:
            _follow(operator, answer, timeout, patience)
        elif answer.stopped:
            click.echo("The fleet is stopped, so the robot will set off after `resume`.")


def _centre(report: "Report", col: float, row: float) -> Pose:
    """The robot's own cell, and where that lies, place the whole grid."""
    if report.cell is None or report.view is None:
        raise NoAnswer(f"{report.name} does not know the grid yet. It is {report.summary}")
    size = report.cell_size
    return Pose(*report.view[:3]).compose(Pose((col - report.cell[1]) * size, (report.cell[0] - row) * size))


def _follow(operator: "Operator", answer: "Report", timeout: float, patience: float) -> None:
    last, moved_at, visited = answer, time.monotonic(), {answer.cell}
    while last.state != "arrived":
        if (report := operator.next_report(timeout)) is None:
            raise NoAnswer(f"{answer.name} has been silent for {timeout:g} s")
        if report.goal_position != answer.goal_position:
            raise NoAnswer(f"{answer.name} has another goal now")
        if report.summary != last.summary:
            _show(report)
        if report.cell not in visited:
            visited.add(report.cell)
            moved_at = time.monotonic()
        elif report.state != "arrived" and time.monotonic() > moved_at + patience:
            raise NoAnswer(f"{answer.name} has got nowhere for {patience:g} s")
        last = report


def _show(report: "Report") -> None:
    click.echo(printable(f"{report.name}: {report.summary}"))
