"""`stop`: halt a running fleet."""

import click

from gnn_planner.cli.operating import fleet_options, operate, require_robots
from gnn_planner.fleet.finding import Contact, NoAnswer
from gnn_planner.fleet.names import list_some


@click.command("stop")
@fleet_options
def command(contact: Contact, timeout: float) -> None:
    """Stop every robot of a running fleet until `resume`.

    Exits with 1 unless each robot confirms it. This is no substitute for an emergency stop.
    """
    switch_fleet(contact, timeout, stop=True)


def switch_fleet(contact: Contact, timeout: float, *, stop: bool) -> None:
    with operate(contact) as operator:
        unconfirmed = operator.set_stop(stop, timeout)
        require_robots(operator, timeout)
        robots = len(operator.roster.latest) + len(operator.absent)
    confirmed = robots - len(unconfirmed)
    click.echo(f"{contact.name}: {confirmed} of {robots} robots {'stopped' if stop else 'resumed'}")
    if unconfirmed:
        raise NoAnswer(f"no confirmation from {list_some(unconfirmed)}")
