"""Robots that have the same goal: the first there keeps it, and the others queue behind it.

One that queues counts as parked. It runs no network, which would draw it to the goal, and moves only when
it is pushed. Nor does the robot on the goal run its network while a rival comes, or it would step aside.
"""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.frustration import REVISIT
from gnn_planner.planner.inbox import Inbox
from gnn_planner.world.grid import Cells

NOBODY = -1
_QUEUE_GAP = 2  # moves behind the robot ahead, at which a robot joins the queue
_GIVE_UP = 4 * REVISIT  # the frustration at which it joins from farther off

QUEUE = np.dtype(
    [
        ("passing", "?"),  # the planner's goal is only a waypoint, or where the robot happens to stand
        ("behind", "<i4"),  # the id of the robot that it queues behind, or NOBODY
        ("behind_owner", "?"),  # whether that robot is on the goal
        ("rival", "?"),  # its beacon asks for a goal that is taken, so an escape plan would evict the owner
    ]
)


def new_queues(robots: int) -> np.ndarray:
    queues = np.zeros(robots, QUEUE)
    queues["behind"] = NOBODY
    return queues


@cached_njit
def announce_queues(queues: np.ndarray, cells: Cells, beacons: np.ndarray) -> None:
    for robot in range(len(cells)):
        queue, beacon = queues[robot], beacons[robot]
        if queue.behind != NOBODY:
            beacon.to_go = beacon.routes[0] = beacon.routes[1] = 0
        on_goal = beacon.goal[0] == cells[robot, 0] and beacon.goal[1] == cells[robot, 1]
        beacon.holds_goal = not queue.passing and (on_goal or queue.behind != NOBODY)


@cached_njit
def join_queues(
    queues: np.ndarray,
    cost_to_go: np.ndarray,
    cells: Cells,
    beacons: np.ndarray,
    inbox: Inbox,
    awake: np.ndarray,
) -> np.ndarray:
    """Take in the beacons heard. Returns those of the robots `awake` that may run the network."""
    heard_ids, heard_cells, heard, links = inbox
    still, (_, height, width) = np.zeros(len(cells), np.bool_), cost_to_go.shape
    for robot in range(len(cells)):
        queue, own = queues[robot], beacons[robot]
        queued, queue.behind, queue.rival = queue.behind != NOBODY, NOBODY, False
        if queue.passing:
            continue
        to_go = front = np.int64(cost_to_go[robot, cells[robot, 0], cells[robot, 1]])
        near, first = False, NOBODY
        for sender in links[robot]:
            if sender < 0:
                break
            other, row, col = heard[sender], heard_cells[sender, 0], heard_cells[sender, 1]
            if other.goal[0] != own.goal[0] or other.goal[1] != own.goal[1] or row >= height or col >= width:
                continue
            still[robot] |= to_go == 0 and other.to_go > 0
            theirs = np.int64(cost_to_go[robot, row, col])
            if other.holds_goal and theirs < to_go:
                near |= bool(to_go - theirs <= _QUEUE_GAP)
                if theirs < front:
                    front, first = theirs, heard_ids[sender]
        queue.rival = first != NOBODY and not queued
        # One that has been pushed back, or cannot get as near, queues where it is.
        if first != NOBODY and (near or queued or own.frustration >= _GIVE_UP):
            queue.behind, queue.behind_owner, still[robot] = first, front == 0, True
    return awake[~still[awake]]
