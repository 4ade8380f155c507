"""`resume`: lift a fleet stop."""

import click

from gnn_planner.cli.operating import fleet_options
from gnn_planner.cli.stop import switch_fleet
from gnn_planner.fleet.finding import Contact


@click.command("resume")
@fleet_options
def command(contact: Contact, timeout: float) -> None:
    """Let a stopped fleet carry on.

    Exits with 1 unless each robot confirms it.
    """
    switch_fleet(contact, timeout, stop=False)
