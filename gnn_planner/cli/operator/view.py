"""`view`: a running fleet in RViz."""

import os
import shutil
import sys

import click

from gnn_planner.bringup.processes import Process, node_process
from gnn_planner.bringup.supervisor import run_processes
from gnn_planner.cli.operator.finding import Contact
from gnn_planner.cli.operator.operating import find_robot, fleet_options, operate
from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.resources import share_path


@click.command("view")
@click.option("--rviz/--no-rviz", default=True, help="Start RViz, or only publish the markers.")
@click.option("--robot", metavar="NAME", help="The robot that RViz's goals go to at first. By default, id 0.")
@fleet_options
def command(contact: Contact, timeout: float, rviz: bool, robot: str | None) -> None:
    """Show a running fleet in RViz, until that is closed or Ctrl-C.

    In RViz, Publish Point picks a robot and 2D Goal Pose sends it a goal.
    """
    if rviz and not shutil.which("rviz2"):
        raise InputError("rviz2", "not found; source a ROS 2 that has it, or pass --no-rviz")
    if robot and contact.fleet:
        contact.fleet.robot_id(robot)
    elif robot:
        with operate(contact) as operator:
            robot = find_robot(operator, robot, contact.expected, timeout).name
    click.echo(f"Publishing {names.in_fleet(contact.name, names.MARKERS)}")
    sys.exit(run_processes(view_processes(contact, rviz=rviz, robot=robot)))


def view_processes(contact: Contact, *, rviz: bool, robot: str | None = None) -> list[Process]:
    namespace, fleet = names.in_fleet(contact.name), contact.fleet
    map_from = str(contact.file) if fleet and fleet.map else None
    parameters = {"supervisor": os.getpid(), "robot": robot, "fleet_file": map_from}
    viewer = node_process("viewer", "viewer", namespace, contact.environment, **parameters)
    if not rviz:
        return [viewer]
    # The config's topics are relative, so the namespace alone points it at this fleet.
    program = ["rviz2", "-d", str(share_path("config", "rviz", "fleet.rviz"))]
    if fleet and fleet.map_topic:
        program += ["--ros-args", "-r", f"{names.MAP}:={fleet.map_topic}"]
    window = Process(
        label="rviz", program=program, namespace=namespace, parameters={}, environment=contact.environment
    )
    return [window, viewer]
