"""From scans and beacons to the network's input. Robots, the evaluator and the trainer all use it."""

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner import lookahead, paper_view, route_view
from gnn_planner.planner.beacon import BEACON
from gnn_planner.planner.belief import Beliefs, Maps
from gnn_planner.planner.crowding import CROWDING, FULL, judge_crowds
from gnn_planner.planner.detours import find_detours
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.lookahead import ANY_MOVE, MAX_EXTRA, cheapest_way, shortest_route
from gnn_planner.planner.terrain import is_passable
from gnn_planner.world.grid import UNREACHABLE, Cells
from gnn_planner.world.sensing import Scans

WAKE_DISTANCE = 3  # a parked robot runs the network only with a traveller this many moves away or nearer


class Observer:
    """Each step: `announce`, `listen` to the beacons heard, then `observe`."""

    def __init__(self, kind: str, beliefs: Beliefs) -> None:
        self.kind = kind
        self.beliefs = beliefs
        self.beacons = np.zeros(len(beliefs.maps.goals), BEACON)
        self._crowding = np.zeros(len(beliefs.maps.goals), CROWDING)

    def announce(self, cells: Cells, scans: Scans) -> np.ndarray:
        self.beliefs.absorb(cells, scans)
        self.beacons = _write_beacons(self.beacons, self.beliefs.maps, cells, self._crowding)
        return self.beacons

    def listen(self, cells: Cells, heard: Inbox) -> np.ndarray:
        """Take in the beacons, and return the robots that should run the network."""
        self.beliefs.note_goals(cells, heard)
        if self.beliefs.guided:
            changed = judge_crowds(self._crowding, self.beliefs.maps.terrain, cells, self.beacons, heard)
            if len(changed):
                self.beliefs.guide(changed, self._crowding["level"][changed], cells)
        if self.kind == "paper":
            return np.arange(len(cells))
        travelling = self.beacons["to_go"].nonzero()[0]
        return travelling if len(travelling) == len(cells) else _find_awake(cells, self.beacons, heard)

    def observe(self, robots: np.ndarray, cells: Cells, scans: Scans, heard: Inbox) -> NDArray[np.int8]:
        """One row for each of `robots`."""
        maps = self.beliefs.maps
        if self.kind == "paper":
            observations = paper_view.observe_paper(cells[robots], maps.goals[robots], scans[robots])
        else:
            observations = route_view.observe_routes(robots, maps, cells, scans, self.beacons, heard)
        if self.beliefs.any_closed:
            detours = find_detours(robots, maps, cells, scans.shape[1])
            (paper_view if self.kind == "paper" else route_view).draw_walls(observations, detours)
        return observations

    def keep(self, robots: NDArray[np.bool_]) -> None:
        self.beliefs.keep(robots)
        self.beacons, self._crowding = self.beacons[robots], self._crowding[robots]


@cached_njit
def _write_beacons(previous: np.ndarray, maps: Maps, cells: Cells, crowding: np.ndarray) -> np.ndarray:
    beacons = previous.copy()
    no_traffic, workspace = lookahead.new_traffic(), lookahead.new_workspace()
    for robot in range(len(cells)):
        beacon, goal = beacons[robot], maps.goals[robot]
        outlook = lookahead.outlook_of(maps, robot, cells, no_traffic)
        if beacon.goal[0] != goal[0] or beacon.goal[1] != goal[1]:
            just_arrived = beacon.goal[0] == outlook.row and beacon.goal[1] == outlook.col
            beacon.moves_on |= just_arrived and beacon.to_go > 0
        beacon.goal[0], beacon.goal[1] = goal[0], goal[1]
        beacon.crowd = min(round(FULL * crowding[robot].estimate), FULL)
        cost = np.int64(outlook.cost_to_go[outlook.row, outlook.col])
        steps = -(-cost // outlook.unit)
        # One that can get no nearer parks and makes way, until it sees the way open.
        shut = steps == 1 and not is_passable(outlook.terrain, goal[0], goal[1])
        beacon.to_go = 0 if shut or cost == UNREACHABLE else min(steps, 255)
        beacon.moves_on &= beacon.to_go > 0
        beacon.parked_for = 0 if beacon.to_go else min(beacon.parked_for + 1, 255)
        beacon.routes[0] = beacon.routes[1] = 0
        for ties in range(2 if beacon.to_go else 0):
            _, route = cheapest_way(outlook, np.int64(ANY_MOVE), ties, np.int64(MAX_EXTRA), workspace)
            beacon.routes[ties] = route if route else shortest_route(outlook)
    return beacons


@cached_njit
def _find_awake(cells: Cells, beacons: np.ndarray, heard: Inbox) -> np.ndarray:
    awake = np.zeros(len(cells), np.bool_)
    for robot in range(len(cells)):
        awake[robot] = beacons[robot].to_go > 0
        for sender in heard.links[robot]:
            if sender < 0 or awake[robot]:
                break
            d_row, d_col = heard.cells[sender, 0] - cells[robot, 0], heard.cells[sender, 1] - cells[robot, 1]
            awake[robot] = heard.records[sender].to_go > 0 and abs(d_row) + abs(d_col) <= WAKE_DISTANCE
    return np.flatnonzero(awake)
