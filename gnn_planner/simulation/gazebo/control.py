"""Asks a running Gazebo for things through its own command line, which works with either bridge."""

import json
import subprocess

from gnn_planner.simulation.gazebo.topics import WORLD

_TIMEOUT = 20  # seconds


def set_paused(paused: bool) -> bool:
    """Like the others here, it returns whether Gazebo took the request."""
    return _request("control", "WorldControl", f"pause: {json.dumps(paused)}")


def create_model(sdf: str) -> bool:
    return _request("create", "EntityFactory", f"sdf: {json.dumps(sdf)}")


def remove_model(name: str) -> bool:
    return _request("remove", "Entity", f"name: {json.dumps(name)} type: MODEL")


def _request(service: str, kind: str, text: str) -> bool:
    types = ["--reqtype", f"gz.msgs.{kind}", "--reptype", "gz.msgs.Boolean"]
    command = ["gz", "service", "-s", f"/world/{WORLD}/{service}", "--timeout", f"{_TIMEOUT}000", *types]
    reply = subprocess.run([*command, "--req", text], capture_output=True, text=True)
    return "data: true" in reply.stdout
