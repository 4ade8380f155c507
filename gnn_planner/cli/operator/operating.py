"""What the commands that talk to a running fleet share."""

import functools
import importlib.util
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from gnn_planner.cli.operator.finding import Contact, NoAnswer, contact_fleet
from gnn_planner.errors import InputError, suggest
from gnn_planner.fleet.names import list_some

if TYPE_CHECKING:
    from gnn_planner.nodes.operator.client import Operator
    from gnn_planner.nodes.reports import Report

_MAX_TIMEOUT = 86_400


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise InputError("rclpy", "not found; source ROS 2, or install this package with its [ros] extra")


def check_seconds(context: click.Context, option: click.Parameter, value: float) -> float:
    if math.isnan(value) or not 0 < value <= _MAX_TIMEOUT:
        raise click.BadParameter(f"it must be above 0 and at most {_MAX_TIMEOUT} seconds")
    return value


timeout_option = click.option(
    "--timeout", default=10.0, metavar="S", callback=check_seconds, help="How long to wait for an answer."
)


@contextmanager
def answer_or_exit() -> Iterator[None]:
    try:
        yield
    except NoAnswer as error:
        click.echo(f"error: {printable(str(error))}", err=True)
        sys.exit(1)


def fleet_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `contact` and `timeout`."""

    @click.option("--fleet", metavar="NAME|FILE", help="By default, the only one that is running.")
    @timeout_option
    @functools.wraps(command)
    def with_contact(fleet: str | None, timeout: float, **options: Any) -> None:
        require_ros()
        with answer_or_exit():
            command(contact=contact_fleet(fleet, timeout), timeout=timeout, **options)

    return with_contact


@contextmanager
def operate(contact: Contact) -> Iterator["Operator"]:
    os.environ.update(contact.environment)
    # Importing rclpy loads the middleware that was just chosen.
    from gnn_planner.nodes.operator.client import connect

    with connect(contact.name, contact.expected) as operator:
        yield operator


def require_robots(operator: "Operator", timeout: float) -> None:
    if not operator.roster.latest:
        raise NoAnswer(f"no robot of {operator.fleet} answered in {timeout:g} s")


def find_robot(operator: "Operator", robot: str, expected: list[str], timeout: float) -> "Report":
    latest = operator.roster.latest

    def match() -> "Report | None":
        return next((report for report in latest.values() if robot in (report.name, str(report.id))), None)

    known = not expected or robot in expected or robot in map(str, range(len(expected)))
    if known:
        operator.wait(timeout, lambda: match() or (latest and not operator.absent))
        if report := match():
            return report
        require_robots(operator, timeout)
        if operator.absent:
            raise NoAnswer(f"{robot} did not answer in {timeout:g} s; heard from {list_some(sorted(latest))}")
    hint = printable(suggest(robot, expected or sorted(latest), "robots"))
    raise InputError("robot", f"{operator.fleet} has no {robot[:40]!r}; {hint}")


def printable(text: str) -> str:
    """Reports come from the network, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
