"""The scenario of a simulation, as its nodes get it."""

from gnn_planner.formats.scenarios import load_scenario
from gnn_planner.nodes.polled import PolledNode
from gnn_planner.world.gridding import Gridding
from gnn_planner.world.scenario import Scenario


def read_scenario(node: PolledNode) -> Scenario:
    """From the parameters in `Simulation.scenario_parameters`."""
    read, gridding = node.read_parameter, node.read_options(Gridding)
    return load_scenario(
        read("scenario"),
        read("robots", None),
        read("seed", 0),
        gridding=gridding,
        map_file=read("map_file", None),
    )
