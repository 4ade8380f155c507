"""A map with a start and a goal for each robot."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from gnn_planner.errors import InputError
from gnn_planner.world.cell_checker import CellChecker, Refusals
from gnn_planner.world.clearance import DEFAULT_CELL_SIZE
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.grid import UNREACHABLE, Blocked, Cells, distances_to, format_cell, label_regions

MAX_SIDE = 2048  # cells
MAX_ROBOTS = 20_000
MAX_ROBOT_CELLS = 2_000_000_000  # every robot keeps its own map, at 3 bytes a cell
_AT_ZERO = Pose()


@dataclass(frozen=True, eq=False)
class Scenario:
    """Raises `InputError` unless starts and goals are free, distinct and connected."""

    name: str  # the file it came from, for messages and run records
    blocked: Blocked
    starts: Cells
    goals: Cells
    cell_size: float = DEFAULT_CELL_SIZE  # metres
    origin: Pose = _AT_ZERO  # of the lower left corner, in the map frame

    def __post_init__(self) -> None:
        # One memory layout, so that each kernel compiles once.
        object.__setattr__(self, "blocked", np.array(self.blocked, np.bool_, order="C"))
        object.__setattr__(self, "starts", np.array(self.starts, np.int32, order="C").reshape(-1, 2))
        object.__setattr__(self, "goals", np.array(self.goals, np.int32, order="C").reshape(-1, 2))
        self._check_size()
        checker = CellChecker(self.blocked, Refusals(no_route="{cell} is unreachable from its start {start}"))
        check_cells(self.name, "start", checker, self.starts)
        check_cells(self.name, "goal", checker, self.goals, self.starts)
        if self.blocked.size > UNREACHABLE and self._route_bound() >= UNREACHABLE:
            raise InputError(
                self.name, f"its starts and goals span more than the limit of {UNREACHABLE - 1:,} steps"
            )

    @property
    def robots(self) -> int:
        return len(self.starts)

    @property
    def frame(self) -> GridFrame:
        return GridFrame(self.blocked.shape[0], self.blocked.shape[1], self.cell_size, self.origin)

    @property
    def default_max_steps(self) -> int:
        """A step limit that grows with the map, its windings and the fleet."""
        return max(256, 2 * max(2 * sum(self.blocked.shape), self._route_bound()) + 2 * self.robots)

    def _route_bound(self) -> int:
        """No robot's shortest path is longer. It takes one search for each region, not for each robot."""
        bound, regions = 0, label_regions(self.blocked)[tuple(self.goals.T)]
        for region, robot in zip(*np.unique(regions, return_index=True), strict=True):
            distances, inside = distances_to(self.blocked, self.goals[robot]), regions == region
            by_way_of_it = (
                distances[tuple(self.starts[inside].T)].astype(int) + distances[tuple(self.goals[inside].T)]
            )
            bound = max(bound, int(by_way_of_it.max()))
        return bound

    def _check_size(self) -> None:
        check_map_size(self.name, *self.blocked.shape)
        if len(self.starts) != len(self.goals):
            raise InputError(self.name, f"{len(self.starts)} starts but {len(self.goals)} goals")
        if not 1 <= self.robots <= MAX_ROBOTS:
            raise InputError(self.name, f"{self.robots} robots; a scenario takes 1 to {MAX_ROBOTS}")
        if self.robots * self.blocked.size > MAX_ROBOT_CELLS:
            raise InputError(self.name, f"robots times map cells is past the limit of {MAX_ROBOT_CELLS:,}")


def check_cells(
    source: object, role: str, checker: CellChecker, cells: Cells, starts: Cells | None = None
) -> None:
    """Each robot's cell must be good, and its own. `role` names the cells in messages."""
    owners: dict[int, int] = {}  # no tuples: thousands of them set off the garbage collector
    origins = repeat(None) if starts is None else zip(*starts.T.tolist(), strict=True)
    for robot, (row, col, start) in enumerate(zip(*cells.T.tolist(), origins, strict=False)):
        if refusal := checker.refusal((row, col), start):
            raise InputError(source, f"robot {robot}'s {role} {refusal}")
        if (owner := owners.setdefault(row * MAX_SIDE + col, robot)) != robot:
            raise InputError(
                source, f"robots {owner} and {robot} have the same {role} {format_cell((row, col))}"
            )


def check_map_size(source: object, height: int, width: int) -> None:
    if not (1 <= height <= MAX_SIDE and 1 <= width <= MAX_SIDE):
        raise InputError(source, f"the map is {width}x{height}; each side must be 1 to {MAX_SIDE} cells")


def check_free_cell(source: object, blocked: Blocked, hint: str = "") -> None:
    if blocked.all():
        raise InputError(source, f"the map has no free cell{hint}")


def draw_scenario(
    name: str,
    blocked: Blocked,
    robots: int,
    rng: np.random.Generator,
    cell_size: float = DEFAULT_CELL_SIZE,
    origin: Pose = _AT_ZERO,
) -> Scenario:
    """Draw starts and goals uniformly from the map's largest region."""
    free = largest_region(blocked)
    if robots > len(free):
        raise InputError(name, f"{robots} robots do not fit in the map's {len(free)} connected cells")
    starts, goals = (free[rng.choice(len(free), robots, replace=False)] for _ in range(2))
    return Scenario(name, blocked, starts, goals, cell_size, origin)


def largest_region(blocked: Blocked) -> Cells:
    regions = label_regions(blocked)
    sizes = np.bincount(regions[~blocked], minlength=1)
    return np.argwhere((regions == sizes.argmax()) & ~blocked).astype(np.int32)
