"""The `gnn-planner` command."""

import importlib
import sys

import click

from gnn_planner.errors import InputError
from gnn_planner.streams import ignore_closed_pipes

# Each module holds one `command`, and is imported only when that is wanted.
_MODULES = {
    "swarm": "swarm",
    "goal": "operator.goal",
    "locate": "operator.locate",
    "stop": "operator.stop",
    "resume": "operator.resume",
    "status": "operator.status",
    "view": "operator.view",
    "eval": "evaluate",
    "solve": "solve",
    "replay": "replay.command",
    "train": "train",
    "map": "map",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        return importlib.import_module(f"gnn_planner.cli.{_MODULES[cmd_name]}").command

    def invoke(self, ctx: click.Context) -> None:
        ignore_closed_pipes()
        try:
            super().invoke(ctx)
        except InputError as error:
            click.echo(f"error: {error}", err=True)
            sys.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
def main() -> None:
    """Decentralised multi-robot path planning with a graph neural network."""
