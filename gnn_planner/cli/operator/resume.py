"""`resume`: lift a fleet stop."""

import click

from gnn_planner.cli.operator.finding import Contact, NoAnswer
from gnn_planner.cli.operator.operating import fleet_options, operate, require_robots
from gnn_planner.fleet.names import list_some


@click.command("resume")
@fleet_options
def command(contact: Contact, timeout: float) -> None:
    """Let a stopped fleet carry on.

    Exits with 1 unless each robot confirms it.
    """
    with operate(contact) as operator:
        unconfirmed = operator.set_stop(False, timeout)
        require_robots(operator, timeout)
        robots = len(operator.roster.latest) + len(operator.absent)
    click.echo(f"{contact.name}: {robots - len(unconfirmed)} of {robots} robots resumed")
    if unconfirmed:
        raise NoAnswer(f"no confirmation from {list_some(unconfirmed)}")
