"""What every machine in a fleet must agree on."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gnn_planner.driving.follower import fleet_timing
from gnn_planner.driving.lanes import Lanes
from gnn_planner.errors import InputError
from gnn_planner.fleet.members import Member, check_distinct, check_name, check_topic
from gnn_planner.fleet.names import DEFAULT_FLEET
from gnn_planner.formats.scenarios import load_map
from gnn_planner.formats.sections import suggest
from gnn_planner.planner.settings import Settings
from gnn_planner.traffic.timing import Timing
from gnn_planner.uav.config import Uav
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.grid import Blocked, Cell
from gnn_planner.world.gridding import Gridding
from gnn_planner.world.scenario import check_map_size

MAX_FLEET_ROBOTS = 1000
DEFAULT_TURRET_RADIUS = 0.035  # metres; a TurtleBot3's lidar
_LEAST_YAW = 1e-4  # radians; 1 cm at 100 m


@dataclass(frozen=True, kw_only=True)
class Area:
    """A floor of which there is no map, in metres."""

    origin: Pose = Pose()  # noqa: RUF009 (immutable) of the lower left corner
    size: tuple[float, float]  # along its x and y


@dataclass(frozen=True, kw_only=True)
class Fleet:
    name: str = DEFAULT_FLEET  # the namespace of its shared topics
    map: Path | None = None
    map_topic: str = ""
    area: Area | None = None
    gridding: Gridding = field(default_factory=Gridding)
    turret_radius: float = DEFAULT_TURRET_RADIUS  # of what a lidar sees of a teammate
    sim_clock: bool = False
    settings: Settings = field(default_factory=Settings)
    timing: dict[str, float] = field(default_factory=dict)  # overrides of `Timing`
    robots: tuple[Member, ...]
    uav: Uav | None = None

    def __post_init__(self) -> None:
        check_name("name", self.name)
        if sum(map(bool, (self.map, self.map_topic, self.area))) != 1:
            raise InputError("map", "give exactly one of map, map_topic and area")
        if self.map_topic:
            check_topic("map_topic", self.map_topic)
        for key, topic in vars(self.uav).items() if self.uav else ():
            if key.endswith("_topic") and topic:
                check_topic(f"uav.{key}", topic)
        if self.area and self.gridding.offset and any(self.gridding.offset):
            raise InputError("grid_offset", "an area takes none; move its origin")
        if not 0 < self.turret_radius <= self.gridding.radius:
            raise InputError("turret_radius", "it must be positive, and at most the robot's radius")
        check_fleet_size(len(self.robots))
        check_distinct(self.name, self.robots)

    def robot_id(self, name: str) -> int:
        names = [member.name for member in self.robots]
        if name not in names:
            raise InputError("robot", f"the fleet has no {name[:40]!r}; {suggest(name, names, 'robots')}")
        return names.index(name)

    def robot_timing(self) -> Timing:
        lanes = Lanes(GridFrame(1, 1, self.gridding.cell_size), self.gridding.radius)
        return fleet_timing((member.base for member in self.robots), lanes, self.timing)

    def grid(self) -> tuple[Blocked, GridFrame]:
        """Of the map file, or of the area, where nothing is blocked."""
        if self.map:
            return load_map(self.map, self.gridding)
        if not self.area:
            raise InputError(self.map_topic, "the grid comes from this topic, not from the fleet file")
        width, height = map(self.gridding.whole_cells, self.area.size)
        check_map_size("area", height, width)
        frame = GridFrame(height, width, self.gridding.cell_size, self.area.origin)
        return np.zeros((height, width), np.bool_), frame

    def check_places(self, blocked: Blocked, frame: GridFrame) -> None:
        """Starts must lie in free cells of their own, and so must goals."""
        for role in ("start", "goal"):
            owners: dict[Cell, str] = {}
            for member in self.robots:
                if (place := getattr(member, role)) is None:
                    continue
                cell = frame.cell_at(place[0], place[1])
                whose = f"{member.name}'s {role} ({place[0]:g}, {place[1]:g})"
                if not frame.contains(cell):
                    raise InputError("robots", f"{whose} is off the grid")
                if blocked[cell]:
                    raise InputError("robots", f"{whose} is in a blocked cell; `gnn-planner map` shows them")
                if (owner := owners.setdefault(cell, member.name)) != member.name:
                    raise InputError("robots", f"{whose} is in the same cell as {owner}'s")


def check_amcl_map(source: object, frame: GridFrame) -> None:
    if abs(frame.origin.yaw) > _LEAST_YAW:
        cause = f"its origin has a yaw of {frame.origin.yaw:g}, which AMCL ignores, so poses would be wrong"
        raise InputError(source, f"{cause}; set it to 0 in the map's YAML file")


def check_fleet_size(robots: int) -> None:
    if not 1 <= robots <= MAX_FLEET_ROBOTS:
        raise InputError("robots", f"{robots} are listed; a fleet takes 1 to {MAX_FLEET_ROBOTS}")
