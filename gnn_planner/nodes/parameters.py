"""A schema's fields as a node's parameters."""

from typing import TypeVar

from gnn_planner.nodes.polled import PolledNode
from gnn_planner.schema import dump, keys_of, parse

Options = TypeVar("Options")


def read_options(node: PolledNode, kind: type[Options]) -> Options:
    defaults = {name: dump(entry.default) for name, entry in keys_of(kind).items()}
    return parse(kind, {name: node.read_parameter(name, default) for name, default in defaults.items()})
