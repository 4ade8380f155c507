"""An escape plan as its leader broadcasts it. Everyone else's plan record is all zero."""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.beacon import ROUTE_MOVES, move_at
from gnn_planner.planner.escape_search import MAX_MEMBERS
from gnn_planner.world.grid import Paths, moves_along

_WORDS = 3  # of packed moves, for each member
MAX_PLAN_STEPS = _WORDS * ROUTE_MOVES
_RUN_OUT = 3  # steps for which a plan still holds once everyone is heading straight for its target

PLAN = np.dtype(
    [
        ("tag", "u1"),  # never 0; members repeat it in their beacons
        ("frustration", "u1"),  # the leader's
        ("step", "<u4"),  # of the first move
        ("members", "u1"),
        ("ids", "<i4", (MAX_MEMBERS,)),  # the leader's first
        ("lengths", "u1", (MAX_MEMBERS,)),  # the steps after which each member is free again
        ("moves", "<i8", (MAX_MEMBERS * _WORDS,)),
    ]
)
PLAN_BYTES = PLAN.itemsize


def pack_plan(step: int, frustration: int, ids: np.ndarray, paths: Paths) -> np.ndarray:
    """PLAN_BYTES of uint8. Members are released early, since the network handles open running better."""
    distances = abs(paths - paths[-1]).sum(axis=-1)
    giving_way = ((np.diff(distances, axis=0) >= 0) & (distances[1:] > 0)).sum(axis=1) > 0
    steps = min(int(_last_step(giving_way)) + _RUN_OUT, len(paths) - 1, MAX_PLAN_STEPS)
    moves = np.zeros((len(ids), MAX_PLAN_STEPS), np.int64)
    moves[:, :steps] = moves_along(paths[: steps + 1]).T
    packed = (moves.reshape(-1, ROUTE_MOVES) << 3 * np.arange(ROUTE_MOVES)).sum(axis=1)

    plan = np.zeros(1, PLAN)
    plan["tag"] = 1 + (step + 31 * int(ids[0])) % 255
    plan["frustration"], plan["step"], plan["members"] = frustration, step, len(ids)
    plan["ids"][0, : len(ids)], plan["moves"][0, : len(packed)] = ids, packed
    plan["lengths"][0, : len(ids)] = np.minimum(_last_step(abs(np.diff(paths, axis=0)).sum(axis=-1).T), steps)
    return plan.view(np.uint8)


def _last_step(happens: np.ndarray) -> np.ndarray:
    """Along the last axis, counting from 1; 0 for never."""
    return (happens * np.arange(1, happens.shape[-1] + 1)).max(axis=-1, initial=0)


@cached_njit
def find_member(plan: np.record, identity: int) -> int:
    """The robot's place in the plan, or -1."""
    for member in range(min(plan.members, MAX_MEMBERS)):
        if plan.ids[member] == identity:
            return member
    return -1


@cached_njit
def planned_move(plan: np.record, member: int, step: int) -> int:
    """The member's move at this step, or -1 if the plan does not bind it."""
    elapsed = step - np.int64(plan.step)
    if plan.tag == 0 or member < 0 or not 0 <= elapsed < min(plan.lengths[member], MAX_PLAN_STEPS):
        return -1
    return move_at(plan.moves[member * _WORDS + elapsed // ROUTE_MOVES], elapsed % ROUTE_MOVES)
