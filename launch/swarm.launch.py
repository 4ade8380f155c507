"""Runs a swarm to the end: `ros2 launch gnn_planner swarm.launch.py [scenario:=FILE] [robots:=N] ...`.

`ros2` often runs on a Python that has neither numba nor onnxruntime, so this file imports nothing of ours.
It asks the `swarm` command to check the inputs and list the processes, and starts those.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction
from launch.events import Shutdown
from launch_ros.actions import Node

from launch import LaunchDescription

# Each but the scenario is the `swarm` option of the same name, and has that option's default.
ARGUMENTS = {
    "scenario": "A scenario or a map. By default, the bundled demo.",
    "robots": "Take the scenario's first N robots. By default, all.",
    "model": "A shipped model's name or a model folder.",
    "backend": "What plays physics and sensors: grid.",
    "seed": "Breaks ties, and draws starts and goals on a bare map.",
    "max_steps": "Give up after this many steps.",
    "step_time": "Make each step last at least this many seconds.",
    "paths": "Write the paths to this file.",
}


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_swarm)])


def start_swarm(context):
    processes = list_processes({name: context.launch_configurations[name] for name in ARGUMENTS})
    exits = []
    status = 0

    def on_exit(event, context):
        """The world's end, or a robot's failure, stops the rest. A killed robot does not."""
        nonlocal status
        exits.append(event)
        actions = []
        if not context.is_shutdown and (event.action is nodes[0] or event.returncode > 0):
            status = status or int(event.returncode != 0)
            actions = [EmitEvent(event=Shutdown(reason=f"{event.process_name} has ended"))]
        if status and len(exits) == len(nodes):
            sys.exit(status)  # launch by itself exits with 0 whatever its processes did
        return actions

    nodes = [
        Node(
            executable=process["program"][0],
            arguments=process["program"][1:],
            exec_name=process["label"],
            namespace=process["namespace"],
            parameters=[process["parameters"]],
            additional_env=process["environment"],
            output="screen",
            on_exit=on_exit,
        )
        for process in processes
    ]
    return nodes


def list_processes(arguments):
    scenario = arguments.pop("scenario")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in arguments.items() if value]
    command = [*find_gnn_planner(), "swarm", f"--list-for-pid={os.getpid()}", *options, "--"]
    listing = subprocess.run(command + [scenario] * bool(scenario), stdout=subprocess.PIPE, check=False)
    if listing.returncode:
        sys.exit(listing.returncode)  # the command has printed the cause
    return json.loads(listing.stdout)


def find_gnn_planner():
    """The installed script knows the right Python. colcon puts it in lib/gnn_planner, and pip in bin."""
    prefix = Path(os.path.abspath(Path(__file__).parent / "../../.."))  # noqa: PTH100 (symlinks must stay)
    folders = [str(prefix / "lib" / "gnn_planner"), str(prefix / "bin"), *os.get_exec_path()]
    script = shutil.which("gnn-planner", path=os.pathsep.join(folders))
    return [script] if script else [sys.executable, "-m", "gnn_planner"]
