"""A process of a swarm, as both `swarm` and the launch file start it."""

import importlib.metadata
import json
import os
import sys
from dataclasses import dataclass
from typing import Any

from gnn_planner.resources import share_path

_NO_LOG_FILES = ("--ros-args", "--disable-external-lib-logs", "--disable-rosout-logs")  # they would be empty
# Each of these makes ROS or Fast DDS add transports or peers to a profile's. ROS_LOCALHOST_ONLY=1 is among
# them: its transport listens on every interface.
_OVERRIDES = (
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
)
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True, kw_only=True)
class Process:
    """One ROS node, in the terms that `launch_ros.actions.Node` takes."""

    label: str
    program: list[str]
    namespace: str
    parameters: dict[str, Any]
    environment: dict[str, str]  # added to the starter's own

    def command(self) -> list[str]:
        # JSON is YAML, and its quotes keep a path such as 007 a string.
        rules = (
            f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in self.parameters.items()
        )
        parameters = [word for rule in rules for word in ("-p", rule)]
        return [*self.program, "--ros-args", "-r", f"__ns:={self.namespace}", *parameters]


def node_process(
    node: str, label: str, namespace: str, environment: dict[str, str], /, **parameters: Any
) -> Process:
    """One of our nodes. Parameters that are None are left to their defaults."""
    return Process(
        label=label,
        program=[sys.executable, "-m", "gnn_planner.nodes", node, *_NO_LOG_FILES],
        namespace=namespace,
        parameters={name: value for name, value in parameters.items() if value is not None},
        environment=environment,
    )


def simulation_environment() -> dict[str, str]:
    """Keeps DDS on loopback whatever the shell has set, and each process to one compute thread."""
    profile = str(share_path("config", "dds", "loopback.xml"))
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "FASTRTPS_DEFAULT_PROFILES_FILE": "" if _is_after_jazzy() else profile,  # later ones warn of it
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # that is, as the profile says
        "SKIP_DEFAULT_XML_FILE": "1",  # a profile in the working folder
        **dict.fromkeys(_OVERRIDES, ""),
        **ONE_THREAD,
    }


def _is_after_jazzy() -> bool:
    """Releases are named in alphabetical order. Jazzy's rclpy is version 7."""
    wheels = importlib.metadata.distributions(name="ros-rclpy")
    newer_wheels = any(int(wheel.version.partition(".")[0]) > 7 for wheel in wheels)
    return newer_wheels or os.environ.get("ROS_DISTRO", "") > "jazzy"
