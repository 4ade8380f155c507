"""The Gazebo backend's own files and processes. Its robots and UAV run as on hardware, from a fleet file."""

import math
import os
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from gnn_planner.bringup.processes import Process, node_process, simulation_environment
from gnn_planner.bringup.simulated_run import Simulation
from gnn_planner.errors import InputError
from gnn_planner.fleet import names
from gnn_planner.fleet.fleet import Area, Fleet
from gnn_planner.fleet.fleet_file import write_fleet
from gnn_planner.fleet.members import Member
from gnn_planner.fleet.robot_topics import RobotTopics
from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.formats.text import write_text, writing
from gnn_planner.simulation.gazebo import rover, topics, uav_multicopter
from gnn_planner.simulation.gazebo.arena import PAD_CELLS, WALL_HEIGHT, format_world
from gnn_planner.simulation.gazebo.install import find_gazebo
from gnn_planner.uav.config import Uav
from gnn_planner.world.frame import GridFrame, Pose

MAX_GAZEBO_ROBOTS = 50
_MAX_POSE_NOISE = 1.0  # metres
_MAX_SPEED = 4.0  # a robot's delays grow with it, in simulated time
_FOOTPRINT = 12  # cells across the UAV's view
_UAV_SPEED = 1.0
_TURN_TIME = 1.0  # seconds that the time limit allows a step, beyond the driving
_TOPICS = RobotTopics(pose_topic=topics.POSE, pose_type="PoseStamped", pose_frame="map")


@dataclass(frozen=True, kw_only=True)
class GazeboOptions:
    gui: bool = False
    speed: float = 1.0  # the most simulated seconds a second
    pose_noise: float = 0.0  # metres: the standard deviation of each pose's x and y
    off_centre: bool = False  # robots start away from their cells' centres, facing anywhere
    box_at: float | None = None  # simulated seconds; when a box is dropped in a robot's way
    box_for: float | None = None  # and how long it stays, if not for good
    stay: bool = False  # go on when every robot is home
    wait_for_nodes: bool = True  # simulated time starts once every robot's node and the UAV's are up

    def __post_init__(self) -> None:
        if not 0 <= self.pose_noise <= _MAX_POSE_NOISE:
            raise InputError("pose noise", f"{self.pose_noise} is outside 0 to {_MAX_POSE_NOISE:g} metres")
        if not 0 < self.speed <= _MAX_SPEED:
            raise InputError("speed", f"{self.speed} is not above 0 and at most {_MAX_SPEED:g}")
        for seconds in (self.box_at, self.box_for):
            if seconds is not None and not 0 <= seconds < math.inf:
                raise InputError("box", f"{seconds} is not a number of seconds")
        if self.box_for is not None and self.box_at is None:
            raise InputError("box", "it has a time to stay, but none to be dropped at")


class GazeboRun(NamedTuple):
    fleet: Fleet
    fleet_file: Path
    processes: list[Process]  # the referee, whose end is the run's, comes first


def world_files(folder: Path) -> list[Path]:
    """All that a run writes there: the fleet file, the world, the topic list, and each program's log."""
    logs = (f"{role}.log" for role in ("server", "gui", "bridge"))
    return [folder / name for name in ("fleet.yaml", "world.sdf", topics.LIST_FILE, *logs)]


def prepare_gazebo(run: Simulation, options: GazeboOptions, folder: Path | None = None) -> GazeboRun:
    """Write the world, the topic list and the fleet file into `folder`, where Gazebo's logs go too.

    Without one they go to a temporary folder, which the `gazebo` process removes as it ends.
    """
    _check(run, options)
    install, scenario, fleet = find_gazebo(), run.scenario, _describe_fleet(run, options)
    namespace, temporary = names.in_fleet(run.name), folder is None
    folder = Path(folder or tempfile.mkdtemp(prefix=f"{run.name}_")).absolute()
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    _check_folder(folder)
    fleet_file, world, config_file, *_ = world_files(folder)
    write_fleet(fleet, fleet_file)  # first, since it marks the other files as ours
    starts = {member.name: member.start for member in fleet.robots if member.start}
    write_text(
        world,
        format_world(
            scenario.blocked, scenario.frame, starts, uav=run.uav, gui=options.gui, speed=options.speed
        ),
    )
    entries = topics.list_topics(namespace, list(starts), uav=run.uav, pose_noise=options.pose_noise)
    write_text(config_file, yaml.safe_dump(entries))

    def process(node: str, own: dict[str, str], **parameters: Any) -> Process:
        environment = simulation_environment() | _gazebo_environment(run.name) | own
        common = {"supervisor": run.supervisor, "parameter_services": False}
        return node_process(node, node, namespace, environment, **common, **parameters)

    shared = {"robots": scenario.robots, "uav": run.uav, **asdict(options)}
    step_time = scenario.cell_size / rover.BASE.max_speed + _TURN_TIME
    endless = options.stay and not run.max_steps
    referee = process(
        "referee",
        install.environment,
        time_limit=None if endless else step_time * (run.max_steps or scenario.default_max_steps),
        paths=run.paths_file and str(run.paths_file),
        digest=run.manifest.digest,
        **asdict(run.settings) | run.scenario_parameters | shared,
    )
    gazebo = process(
        "gazebo",
        install.environment,
        world=str(world),
        temporary=temporary,
        seed=run.settings.seed,
        ros_gz_bridge=install.ros_gz_bridge or None,
        **shared,
    )
    bridge = process("bridge", install.bridge_environment, config_file=str(config_file))
    return GazeboRun(fleet, fleet_file, [referee, gazebo] + [bridge] * (not install.ros_gz_bridge))


def _check(run: Simulation, options: GazeboOptions) -> None:
    if run.scenario.robots > MAX_GAZEBO_ROBOTS:
        cause = f"{run.scenario.robots} robots, but Gazebo runs at most {MAX_GAZEBO_ROBOTS}; ask for fewer"
        raise InputError(run.scenario_file, cause)
    if run.gridding.radius < rover.RADIUS:
        raise InputError("robot radius", f"Gazebo's robots have one of {rover.RADIUS:g} m; give no less")
    if options.gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("gui", "there is no display to open Gazebo's window on")


def _check_folder(folder: Path) -> None:
    """An earlier simulation's files may be replaced, but not the user's own of the same names."""
    fleet_file, *_ = files = world_files(folder)
    with suppress(InputError):
        if str(read_yaml(fleet_file).get("name")).startswith(names.SIMULATION):
            return
    for file in filter(Path.exists, files):
        raise InputError(
            file, "no simulation wrote this file, and it would be overwritten; name another folder"
        )


def _gazebo_environment(partition: str) -> dict[str, str]:
    """Keeps Gazebo on loopback and apart from every other run."""
    # Without a GPU, Mesa's threads cost more than they save on a lidar's small pictures.
    return {"GZ_IP": "127.0.0.1", "GZ_RELAY": "", "GZ_PARTITION": partition, "LP_NUM_THREADS": "0"}


def _describe_fleet(run: Simulation, options: GazeboOptions) -> Fleet:
    scenario, settings = run.scenario, run.settings
    frame, rng = scenario.frame, np.random.default_rng(settings.seed)
    stray = (frame.cell_size / 2 - rover.RADIUS) / 2  # half the room that a centred robot has
    members = []
    for robot, (start, goal) in enumerate(
        zip(scenario.starts.tolist(), scenario.goals.tolist(), strict=True)
    ):
        offset = options.off_centre * rng.uniform(-1, 1, 3) * (stray, stray, math.pi)
        pose = frame.centre(start).compose(Pose(*offset.tolist()))
        members.append(Member(names.robot_name(robot), rover.BASE, _TOPICS, pose, frame.centre(goal)[:2]))
    area = Area(origin=frame.origin, size=(frame.width * frame.cell_size, frame.height * frame.cell_size))
    return Fleet(
        name=run.name,
        map=(run.map_file or run.scenario_file) if settings.prior_map else None,
        area=None if settings.prior_map else area,
        gridding=run.gridding if settings.prior_map else replace(run.gridding, offset=None),
        turret_radius=rover.TURRET_RADIUS,
        sim_clock=True,
        settings=settings,
        robots=tuple(members),
        uav=_describe_uav(frame) if run.uav else None,
    )


def _describe_uav(frame: GridFrame) -> Uav:
    pad_side = -(PAD_CELLS + 1) * frame.cell_size  # the UAV's node flies only from inside its geofence
    sides = [(pad_side, frame.cell_size * cells) for cells in (frame.width, frame.height)]
    xs, ys, _ = zip(*(frame.origin.compose(Pose(x, y)) for x in sides[0] for y in sides[1]), strict=True)
    return Uav(
        fly=True,
        geofence=(min(xs), min(ys), max(xs), max(ys)),
        altitude=_FOOTPRINT * frame.cell_size / 2 / math.tan(uav_multicopter.CAMERA_ANGLE / 2),
        speed=_UAV_SPEED,
        mount=uav_multicopter.CAMERA_MOUNT,
        wall_height=WALL_HEIGHT,
    )
