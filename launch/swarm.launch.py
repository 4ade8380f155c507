"""Runs a swarm to the end: `ros2 launch gnn_planner swarm.launch.py [scenario:=FILE] [robots:=N] ...`.

`ros2` often runs on a Python that has neither numba nor onnxruntime, so this file imports nothing of ours.
It asks the `swarm` command for its options, and then to check the inputs and list the processes to start.
"""

import json
import os
import re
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


def generate_launch_description():
    arguments = ask_swarm("--list-arguments")
    declarations = [
        DeclareLaunchArgument(one["name"], default_value=one["default"], description=one["meaning"])
        for one in arguments
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_swarm, args=[arguments])])


def start_swarm(context, arguments):
    arguments = sorted(arguments, key=lambda one: one["flag"] == "--")  # after which no option may come
    words = [word for one in arguments for word in spell(context, **one)]
    processes = ask_swarm(f"--list-for-pid={os.getpid()}", *words)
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


def spell(context, name, flag, values, default, **_):
    """A launch argument as the command's words. Several values may be written `1,2` or `[1, 2]`."""
    if not (text := context.launch_configurations[name]):
        return []
    if not values:
        return [flag] * (IfCondition(LaunchConfiguration(name)).evaluate(context) != (default == "true"))
    if len(words := re.findall(r"[^][,\s]+", text) if values > 1 else [text]) != values:
        print(f"error: {name}: it takes {values} values, with commas between them", file=sys.stderr)
        sys.exit(2)
    return [flag, *words]


def ask_swarm(*words):
    answer = subprocess.run([*find_gnn_planner(), "swarm", *words], stdout=subprocess.PIPE, check=False)
    if answer.returncode:
        sys.exit(answer.returncode)  # the command has printed the cause
    return json.loads(answer.stdout)


def find_gnn_planner():
    """The installed script knows the right Python. colcon puts it in lib/gnn_planner, and pip in bin."""
    prefix = Path(os.path.abspath(Path(__file__).parent / "../../.."))  # noqa: PTH100 (symlinks must stay)
    folders = [str(prefix / "lib" / "gnn_planner"), str(prefix / "bin"), *os.get_exec_path()]
    script = shutil.which("gnn-planner", path=os.pathsep.join(folders))
    return [script] if script else [sys.executable, "-m", "gnn_planner"]
