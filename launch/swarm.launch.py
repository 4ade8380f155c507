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
from launch.conditions import IfCondition
from launch.events import Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription

# Each but the scenario is the `swarm` option of the same name, and has that option's default.
ARGUMENTS = {
    "scenario": "A scenario or a map. By default, the bundled demo.",
    "map_file": "The .map of a MovingAI scenario. By default, the one that it names.",
    "robots": "Take the scenario's first N robots. By default, all.",
    "model": "A shipped model's name or a model folder.",
    "backend": "What the robots run on: grid (the default), gazebo or hardware.",
    "fleet": "Hardware: the fleet file.",
    "robot": "Hardware: start only this robot, or `uav`. By default, all.",
    "seed": "Breaks ties, and draws starts and goals on a bare map.",
    "max_steps": "Give up after this many steps.",
    "step_time": "Make each step last at least this many seconds.",
    "paths": "Write the paths to this file.",
    "cell_size": "A cell's side in metres.",
    "robot_radius": "A robot's radius in metres.",
    "world_only": "Gazebo: start no robot's node, and write a fleet file to this folder.",
}
# These take true or false.
FLAGS = {
    "uav": "Robots start with no map, and a UAV maps for them.",
    "gui": "Gazebo: open its window.",
    "stay": "Wait for new goals once all are home, until Ctrl-C.",
    "lifelong": "Grid: hand out goal after goal, and report throughput.",
}


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()
    ]
    declarations += [
        DeclareLaunchArgument(name, default_value="false", description=text) for name, text in FLAGS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_swarm)])


def start_swarm(context):
    flags = [f"--{name}" for name in FLAGS if IfCondition(LaunchConfiguration(name)).evaluate(context)]
    processes = list_processes({name: context.launch_configurations[name] for name in ARGUMENTS}, flags)
    exits = []
    status = 0

    def on_exit(event, context):
        """The first process's end, or a robot's failure, stops the rest. A killed robot does not."""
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


def list_processes(arguments, flags):
    scenario = arguments.pop("scenario")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in arguments.items() if value]
    command = [*find_gnn_planner(), "swarm", f"--list-for-pid={os.getpid()}", *options, *flags, "--"]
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
