"""Starts one node: `python -m gnn_planner.nodes onboard|world --ros-args ...`."""

import argparse
import gc
import importlib
import itertools
import os
import signal
import sys

from gnn_planner.errors import InputError

_NODES = {"onboard": "OnboardNode", "world": "WorldNode"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gnn_planner.nodes")
    parser.add_argument("node", choices=_NODES)
    parser.add_argument(
        "--batch", action="store_true", help="favour throughput over latency, for simulations"
    )
    arguments = parser.parse_args(list(itertools.takewhile("--ros-args".__ne__, sys.argv[1:])))
    name = arguments.node
    if arguments.batch and sys.platform == "linux":
        # A frame's listeners then do not preempt its sender, and find several frames when they do run.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from every robot on an early Ctrl-C
    gc.disable()  # the imports make no garbage; the node turns collection back on
    try:
        return getattr(importlib.import_module(f"gnn_planner.nodes.{name}"), _NODES[name]).main()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
