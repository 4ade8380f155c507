"""The YAML file that describes a fleet of real robots."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import yaml

from gnn_planner.driving.base import Base
from gnn_planner.errors import InputError
from gnn_planner.fleet.fleet import DEFAULT_TURRET_RADIUS, Area, Fleet, check_fleet_size
from gnn_planner.fleet.members import Member, check_name
from gnn_planner.fleet.names import DEFAULT_FLEET
from gnn_planner.fleet.robot_topics import RobotTopics
from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.formats.sections import check_keys, parse_section, parse_value, suggest
from gnn_planner.formats.text import find_beside, write_text
from gnn_planner.planner.model import model_beside
from gnn_planner.planner.settings import Settings
from gnn_planner.traffic.timing import Timing
from gnn_planner.uav.config import Uav
from gnn_planner.world.clearance import DEFAULT_CELL_SIZE, DEFAULT_RADIUS
from gnn_planner.world.frame import Pose
from gnn_planner.world.gridding import Gridding

FORMAT_VERSION = 1
_BASE_KEYS, _TOPIC_KEYS, _TIMING_KEYS = (
    [key.name for key in fields(kind)] for kind in (Base, RobotTopics, Timing)
)
_TYPE_KEYS = _BASE_KEYS + _TOPIC_KEYS


@dataclass(frozen=True, kw_only=True)
class _File:
    version: int
    name: str = DEFAULT_FLEET
    map: str = ""
    map_topic: str = ""
    area: Area | None = None
    cell_size: float = DEFAULT_CELL_SIZE
    grid_offset: tuple[float, float] | None = None
    radius: float = DEFAULT_RADIUS
    turret_radius: float = DEFAULT_TURRET_RADIUS
    sim_clock: bool = False
    settings: Settings = field(default_factory=Settings)
    timing: Any = None
    types: Any = None
    robots: Any
    uav: Uav | None = None


def read_fleet(path: Path | str) -> Fleet:
    """Starts and goals are checked against the grid, unless that comes from a topic."""
    path = Path(path)
    content = read_yaml(path)
    if (version := content.get("version", FORMAT_VERSION)) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise InputError(
            path, f"fleet format {version!s:.20} is not known; this release reads {FORMAT_VERSION}"
        )
    file = parse_section(_File, content, path)
    try:
        fleet = _assemble(file, path)
        if not fleet.map_topic:
            fleet.check_places(*fleet.grid())
    except InputError as error:
        raise (error if error.source == path else InputError(path, str(error))) from None
    return fleet


def write_fleet(fleet: Fleet, path: Path) -> None:
    """Every robot is written out in full, and files by their absolute paths."""
    robots = [
        {"name": robot.name, "start": robot.start, "goal": robot.goal}
        | asdict(robot.base)
        | asdict(robot.topics)
        for robot in fleet.robots
    ]
    content = {"version": FORMAT_VERSION, **asdict(fleet), "robots": robots}
    gridding = content.pop("gridding")
    content |= {"grid_offset": gridding.pop("offset"), **gridding}
    content["map"] = str(fleet.map.absolute()) if fleet.map else ""
    content["settings"]["model"] = model_beside(fleet.settings.model, Path.cwd())
    plain = json.loads(json.dumps(content, default=float))  # no tuples or NumPy numbers, and so no tags
    write_text(path, yaml.safe_dump(plain, sort_keys=False, default_flow_style=None, allow_unicode=True))


def _assemble(file: _File, path: Path) -> Fleet:
    if not isinstance(file.robots, list):
        raise InputError(path, "robots must be a list, with `- name: ...` for each")
    check_fleet_size(len(file.robots))
    if not isinstance(file.types, dict | None):
        raise InputError(path, "types must hold a section for each type")
    types = {
        name: check_keys(keys, _TYPE_KEYS, path, f"types.{name}.")
        for name, keys in (file.types or {}).items()
    }
    timing = check_keys(file.timing, _TIMING_KEYS, path, "timing.")
    return Fleet(
        name=file.name,
        map=find_beside(path, file.map, "map").absolute() if file.map else None,
        map_topic=file.map_topic,
        area=file.area,
        gridding=Gridding(file.cell_size, file.radius, file.grid_offset),
        turret_radius=file.turret_radius,
        sim_clock=file.sim_clock,
        settings=replace(
            file.settings,
            model=model_beside(file.settings.model, path.parent),
            prior_map=file.settings.prior_map and not file.area,
        ),
        timing={
            key: parse_value(float, value, path, f"timing.{key}", (0, 3600)) for key, value in timing.items()
        },
        robots=tuple(_member(entry, number, types, path) for number, entry in enumerate(file.robots)),
        uav=file.uav,
    )


def _member(entry: Any, number: int, types: dict[str, dict[str, Any]], path: Path) -> Member:
    """A robot's own keys override its type's."""
    prefix = f"robots[{number}]."
    own = check_keys(entry, ["name", "type", "start", "goal", *_TYPE_KEYS], path, prefix)
    name = parse_value(str, own.get("name"), path, f"{prefix}name")
    check_name(f"{prefix}name", name)
    if "type" in own:
        kind = parse_value(str, own["type"], path, f"{name}.type").lower()
        if kind not in types:
            raise InputError(
                path, f"{name} has the unknown type {kind[:40]}; {suggest(kind, types, 'types')}"
            )
        own = types[kind] | own
    elif types:  # the defaults' speeds and topics would silently stand in for the type's
        raise InputError(path, f"{name}.type is missing; the types are {', '.join(types)}")
    own = {
        key: value.replace("{name}", name) if isinstance(value, str) else value for key, value in own.items()
    }
    if (
        own.get("pose_type", "Odometry") != "Odometry"
    ):  # else a forgotten key would add the start to a map pose
        own.setdefault("pose_frame", "map")
    base = parse_section(Base, {key: own[key] for key in _BASE_KEYS if key in own}, path, f"{name}.")
    topics = parse_section(
        RobotTopics, {key: own[key] for key in _TOPIC_KEYS if key in own}, path, f"{name}."
    )
    start = parse_value(Pose | None, own.get("start"), path, f"{name}.start")
    goal = parse_value(tuple[float, float] | None, own.get("goal"), path, f"{name}.goal")
    try:
        return Member(name, base, topics, start, goal)
    except InputError as error:
        raise InputError(path, f"{name}.{error}") from error
