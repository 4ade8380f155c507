"""Starts one node: `python -m gnn_planner.nodes NODE --ros-args ...`."""

import argparse
import gc
import importlib
import signal
import sys

from gnn_planner.errors import InputError

_NODES = {
    "bridge": "BridgeNode",
    "finder": "FinderNode",
    "gazebo": "GazeboNode",
    "grid_robot": "GridRobotNode",
    "physical": "PhysicalNode",
    "referee": "RefereeNode",
    "sky": "SkyNode",
    "stopper": "StopperNode",
    "uav": "UavNode",
    "viewer": "ViewerNode",
    "watchdog": "WatchdogNode",
    "world": "WorldNode",
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gnn_planner.nodes")
    parser.add_argument("node", choices=_NODES)
    name = parser.parse_args(sys.argv[1:2]).node
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from every robot on an early Ctrl-C
    gc.disable()  # the imports make no garbage; the node turns collection back on
    try:
        return getattr(importlib.import_module(f"gnn_planner.nodes.{name}"), _NODES[name]).main()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
