from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "gnn_planner"
MANIFEST = ElementTree.parse("package.xml").getroot()
# Caps with this marker stop pip from replacing NumPy 1.26, for which Ubuntu 24.04's matplotlib, scipy and
# ROS 2 are built. Later Pythons have no NumPy 1.
WITH_NUMPY_1 = "python_version < '3.13'"


def shared(*folders: str) -> list[tuple[str, list[str]]]:
    """`data_files` entries that put whole folders under share/gnn_planner."""
    files = (path for folder in folders for path in sorted(Path(folder).rglob("*")) if path.is_file())
    return [(f"share/{NAME}/{path.parent}", [str(path)]) for path in files if path.suffix != ".pyc"]


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={f"{NAME}.cli.replay": ["web/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared("config", "launch", "models"),
    ],
    install_requires=[
        "cattrs>=24.1",  # and not pydantic 2, since POGEMA and Ubuntu 24.04 have version 1
        "click>=8.1",
        "coverage>=7.6.1",  # numba fails on import beside an older one, such as comes with ROS 2's tools
        "matplotlib>=3.6",
        "numba>=0.58",
        "numpy>=1.26",
        "onnxruntime>=1.17",
        "opencv-python-headless",
        f"opencv-python-headless<4.12; {WITH_NUMPY_1}",
        "pillow>=10.2",
        "pyyaml",
        "rich",
        "typing_extensions",
    ],
    extras_require={
        # Only where no ROS 2 is sourced: these wheels reorder LD_LIBRARY_PATH and so break a system install.
        "ros": ["ros-rclpy[fastrtps]==7.1.6", "ros-jazzy-common-interfaces"],
        "train": ["onnx", f"ml_dtypes<0.6; {WITH_NUMPY_1}", "torch"],
        "test": [
            "hypothesis",
            "import-linter",
            "mypy",
            "pytest",
            "ruff",
            "selenium>=4.11",
            "setuptools",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": [f"gnn-planner = {NAME}.cli.main:main"]},
)
