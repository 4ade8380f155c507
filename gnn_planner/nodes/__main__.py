"""Starts one node: `python -m gnn_planner.nodes NODE --ros-args ...`."""

import argparse
import gc
import pkgutil
import signal
import sys

from gnn_planner.errors import InputError

_PROGRAMS = {
    "bridge": "simulation.bridge:BridgeNode",
    "finder": "operator.finder:FinderNode",
    "gazebo": "simulation.gazebo_node:GazeboNode",
    "grid_robot": "robot.grid_robot:GridRobotNode",
    "physical": "robot.physical:PhysicalNode",
    "referee": "simulation.gazebo_referee:GazeboRefereeNode",
    "sky": "simulation.uav_vehicle:UavVehicleNode",
    "stopper": "operator.stopper:StopperNode",
    "uav": "uav.uav_node:UavNode",
    "viewer": "operator.viewer:ViewerNode",
    "watchdog": "robot.watchdog_node:WatchdogNode",
    "world": "simulation.world_node:WorldNode",
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gnn_planner.nodes")
    parser.add_argument("node", choices=_PROGRAMS)
    name = parser.parse_args(sys.argv[1:2]).node
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from every robot on an early Ctrl-C
    gc.disable()  # the imports make no garbage; the node turns collection back on
    try:
        return pkgutil.resolve_name(f"gnn_planner.nodes.{_PROGRAMS[name]}").main()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
