"""From scans and beacons to the network's input. Robots, the evaluator and the trainer all use it."""

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.beacon import BEACON
from gnn_planner.planner.belief import Beliefs, is_passable
from gnn_planner.planner.inbox import Inbox, Links
from gnn_planner.planner.lookahead import (
    ANY_MOVE,
    MAX_EXTRA,
    cheapest_way,
    new_traffic,
    new_workspace,
    shortest_route,
)
from gnn_planner.planner.paper_view import observe_paper
from gnn_planner.planner.route_view import observe_routes
from gnn_planner.world.grid import UNREACHABLE, Cells
from gnn_planner.world.sensing import Scans

MAX_PENALTY = 16  # steps
WAKE_DISTANCE = 3  # a parked robot runs the network only with a traveller this many moves away or nearer


class Observer:
    """Each step: `announce`, `listen` to the beacons heard, then `observe`."""

    def __init__(self, kind: str, beliefs: Beliefs) -> None:
        self.kind = kind
        self.beliefs = beliefs
        self.beacons = np.zeros(len(beliefs.goals), BEACON)

    def announce(self, cells: Cells, scans: Scans) -> np.ndarray:
        beliefs = self.beliefs
        beliefs.absorb(cells, scans)
        self.beacons = _write_beacons(
            self.beacons, beliefs.terrain, beliefs.cost_to_go, beliefs.nearest, beliefs.goals, cells
        )
        return self.beacons

    def listen(self, cells: Cells, inbox: Inbox) -> np.ndarray:
        """Take in the beacons, and return the robots that should run the network."""
        heard = np.frombuffer(inbox.records, BEACON)
        awake = _listen(self.beliefs.terrain, cells, self.beacons, heard, inbox.cells, inbox.links)
        return np.arange(len(cells)) if self.kind == "paper" else awake

    def observe(self, robots: np.ndarray, cells: Cells, scans: Scans, inbox: Inbox) -> NDArray[np.int8]:
        """One row for each of `robots`."""
        beliefs, heard = self.beliefs, np.frombuffer(inbox.records, BEACON)
        if self.kind == "paper":
            return observe_paper(cells[robots], beliefs.goals[robots], scans[robots])
        return observe_routes(
            robots,
            beliefs.terrain,
            beliefs.cost_to_go,
            beliefs.nearest,
            cells,
            scans,
            self.beacons,
            heard,
            inbox.cells,
            inbox.links,
        )

    def keep(self, robots: NDArray[np.bool_]) -> None:
        self.beliefs.keep(robots)
        self.beacons = self.beacons[robots]


@cached_njit
def _write_beacons(
    previous: np.ndarray,
    terrain: np.ndarray,
    cost_to_go: np.ndarray,
    nearest: np.ndarray,
    goals: Cells,
    cells: Cells,
) -> np.ndarray:
    beacons = previous.copy()
    no_traffic, workspace = new_traffic(), new_workspace()
    for robot in range(len(cells)):
        beacon, row, col = beacons[robot], np.int64(cells[robot, 0]), np.int64(cells[robot, 1])
        beacon.goal[0], beacon.goal[1] = goals[robot, 0], goals[robot, 1]
        steps = cost_to_go[robot, row, col]
        # One that can get no nearer parks and makes way, until it sees the way open.
        shut = steps == 1 and not is_passable(terrain[robot], goals[robot, 0], goals[robot, 1])
        beacon.to_go = 0 if shut or steps == UNREACHABLE else min(steps, 255)
        beacon.parked_for = 0 if beacon.to_go else min(beacon.parked_for + 1, 255)
        beacon.routes[0] = beacon.routes[1] = 0
        own, to_go, any_move, limit = (
            terrain[robot],
            cost_to_go[robot],
            np.int64(ANY_MOVE),
            np.int64(MAX_EXTRA),
        )
        for ties in range(2 if beacon.to_go else 0):
            _, route = cheapest_way(
                own, to_go, row, col, nearest[robot], any_move, ties, limit, no_traffic, workspace
            )
            beacon.routes[ties] = route if route else shortest_route(own, to_go, row, col)
    return beacons


@cached_njit
def _listen(
    terrain: np.ndarray,
    cells: Cells,
    beacons: np.ndarray,
    heard: np.ndarray,
    heard_cells: Cells,
    links: Links,
) -> np.ndarray:
    """Put a penalty on each goal whose owner will be there first, and return the robots that are awake."""
    awake = np.zeros(len(cells), np.bool_)
    for robot in range(len(cells)):
        own, row, col = terrain[robot], cells[robot, 0], cells[robot, 1]
        awake[robot] = beacons[robot].to_go > 0
        for sender in links[robot]:
            if sender < 0:
                break
            beacon = heard[sender]
            distance = abs(heard_cells[sender, 0] - row) + abs(heard_cells[sender, 1] - col)
            awake[robot] |= beacon.to_go > 0 and distance <= WAKE_DISTANCE
            r, c = np.int64(beacon.goal[0]), np.int64(beacon.goal[1])
            if is_passable(own, r, c):
                # Moving a parked robot costs it all the time it has been parked, and two steps more.
                parked = abs(r - row) + abs(c - col) + np.int64(beacon.parked_for) - np.int64(beacon.to_go)
                own[r, c] = min(parked + 2, MAX_PENALTY) if parked >= 0 else 0
    return np.flatnonzero(awake)
