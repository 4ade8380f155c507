"""Finds Gazebo, and a bridge to ROS that goes with it."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from gnn_planner.errors import InputError
from gnn_planner.resources import share_path

PREFIX_VARIABLE = "GNN_PLANNER_GAZEBO"
_PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"


@dataclass(frozen=True, kw_only=True)
class Install:
    """The environments are additions to the starter's own."""

    ros_gz_bridge: str = ""  # its program. Without one, ours is used
    environment: dict[str, str] = field(default_factory=dict)  # in which `gz` runs
    bridge_environment: dict[str, str] = field(default_factory=dict)  # in which our bridge can import gz


def find_gazebo() -> Install:
    """A sourced ROS's own Gazebo, or else a conda environment: the one named, or that of `make gazebo`."""
    named = os.environ.get(PREFIX_VARIABLE)
    if not named and shutil.which("gz"):
        for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
            if (program := Path(prefix, "lib", "ros_gz_bridge", "parameter_bridge")).is_file():
                return Install(ros_gz_bridge=str(program))
    root = Path(named).absolute() if named else share_path(".gazebo")
    if not (root / "bin" / "gz").is_file():
        where = f"not found in {root}, which {PREFIX_VARIABLE} names" if named else "not found"
        raise InputError("Gazebo", f"{where}; run `make gazebo`, or source a ROS 2 that has ros_gz")
    packages = root / "lib" / _PYTHON / "site-packages"
    if not (packages / "gz" / "transport14").is_dir():
        raise InputError("Gazebo", f"{root} has no gz-transport14 for {_PYTHON}; run `make gazebo`")
    return Install(
        # What activating the environment would set, as far as Gazebo needs it.
        environment={
            "PATH": _prepend(root / "bin", "PATH"),
            "GZ_CONFIG_PATH": str(root / "share" / "gz"),
            "OGRE2_RESOURCE_PATH": str(root / "lib" / "OGRE-Next"),
        },
        bridge_environment={
            "PYTHONPATH": _prepend(packages, "PYTHONPATH"),
            "LD_PRELOAD": str(root / "lib" / "libstdc++.so.6"),  # or rclpy loads the system's older one
        },
    )


def _prepend(folder: Path, variable: str) -> str:
    return os.pathsep.join(filter(None, (str(folder), os.environ.get(variable))))
