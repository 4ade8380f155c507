"""Escape from livelocks: the most frustrated robot nearby plans for its neighbours, and they follow.

A plan is only a preference. It goes through the shield and the claims like any other ranking, and a member
drops it on the first deviation that it notices or hears of.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gnn_planner.decision.escape_search import MAX_MEMBERS, plan_escape
from gnn_planner.perception.belief import Beliefs
from gnn_planner.policy.beacon import BEACON, ROUTE_MOVES, move_at
from gnn_planner.policy.inbox import Inbox, Links, Records
from gnn_planner.world.grid import MOVES, Cells, Paths, moves_along

_WORDS = 3
MAX_PLAN_STEPS = _WORDS * ROUTE_MOVES

# The record a leader broadcasts; everyone else's is all zero. Member 0 is the leader.
PLAN = np.dtype(
    [
        ("tag", "u1"),
        ("frustration", "u1"),
        ("step", "<u4"),
        ("members", "u1"),
        ("ids", "<i4", (MAX_MEMBERS,)),
        ("lengths", "u1", (MAX_MEMBERS,)),  # the steps after which each member is free again
        ("moves", "<i8", (MAX_MEMBERS * _WORDS,)),  # packed as in a route
    ]
)
_PLACE = np.dtype([("member", "<i4"), ("row", "<i4"), ("col", "<i4")])  # in the plan, and where it should be


class Escapes:
    """Each step: `announce` in the beacons, `lead` once they are heard, `follow` once the plans are."""

    def __init__(self, ids: np.ndarray, seed: int, tune: np.ndarray) -> None:
        self._ids, self._seed, self._tune = ids, seed, tune
        self._plans = np.zeros(len(ids), PLAN)  # tag 0: none
        self._places = np.zeros(len(ids), _PLACE)

    def announce(self, step: int, cells: Cells, progress: np.ndarray, beacons: np.ndarray) -> None:
        _announce(self._plans, self._places, step, cells, progress, beacons, self._tune)

    def lead(
        self,
        step: int,
        cells: Cells,
        beliefs: Beliefs,
        progress: np.ndarray,
        beacons: np.ndarray,
        inbox: Inbox,
    ) -> Records:
        """The plan record of each robot."""
        heard = inbox.records.view(BEACON).ravel()
        records = np.zeros((len(cells), PLAN.itemsize), np.uint8)
        for leader in _elect(
            self._plans,
            step,
            self._ids,
            cells,
            beacons,
            inbox.ids,
            inbox.cells,
            heard,
            inbox.links,
            self._tune,
        ):
            near = inbox.links[leader][inbox.links[leader] >= 0]
            near = near[heard["plan"][near] == 0]
            found = plan_escape(
                beliefs.terrain[leader],
                beliefs.cost_to_go[leader],
                np.concatenate([cells[leader : leader + 1], inbox.cells[near]]),
                np.concatenate([beacons[leader : leader + 1], heard[near]]),
                (self._seed + 7919 * step + int(self._ids[leader])) % 2**31,
                self._tune,
            )
            if found is None:
                progress["frustration"][leader] = 0
            else:
                members, paths = found
                ids = np.append(self._ids[leader], inbox.ids[near])[members]
                _write_plan(
                    records[leader].view(PLAN), step, progress["frustration"][leader], ids, paths, self._tune
                )
        return records

    def follow(self, step: int, cells: Cells, progress: np.ndarray, own: Records, inbox: Inbox) -> np.ndarray:
        """Each robot's planned move, or -1. Plans are the last bytes of the records."""
        return _follow(
            self._plans,
            self._places,
            step,
            self._ids,
            cells,
            progress,
            own,
            inbox.records,
            inbox.links,
            self._tune,
        )

    def keep(self, robots: NDArray[np.bool_]) -> None:
        self._ids, self._plans, self._places = self._ids[robots], self._plans[robots], self._places[robots]


def _write_plan(plan: np.ndarray, step: int, frustration: int, ids: np.ndarray, paths: Paths, tune) -> None:
    moves = np.zeros((len(ids), MAX_PLAN_STEPS), np.int64)
    steps = min(len(paths) - 1, MAX_PLAN_STEPS)
    moves[:, :steps] = moves_along(paths[: steps + 1]).T
    packed = (moves.reshape(-1, ROUTE_MOVES) << 3 * np.arange(ROUTE_MOVES)).sum(axis=1)
    plan["tag"] = 1 + (step + 31 * int(ids[0])) % 255
    plan["frustration"], plan["step"], plan["members"] = frustration, step, len(ids)
    plan["ids"][0, : len(ids)], plan["moves"][0, : len(packed)] = ids, packed
    lengths = ((moves != 0) * np.arange(1, MAX_PLAN_STEPS + 1)).max(axis=1)
    if tune[21] == 1:
        lengths = np.maximum(lengths, lengths[0])
    elif tune[21] == 2:
        lengths[:] = lengths[0]
    elif tune[21] == 3:
        lengths[:] = lengths.max()
    elif tune[21] == 4:
        lengths = np.minimum(lengths, lengths[0])
    elif tune[21] >= 5:
        # Until the last step on which anyone moves off a straight run
        dist = abs(paths[: steps + 1] - paths[-1]).sum(-1)
        off = (np.diff(dist, axis=0) >= 0) & (dist[1:] > 0)
        end = (off.any(1) * np.arange(1, steps + 1)).max(initial=0) + int(tune[21]) - 4
        lengths = np.minimum(lengths, end)
    plan["lengths"][0, : len(ids)] = lengths


@njit(cache=True)
def _announce(
    plans: np.ndarray,
    places: np.ndarray,
    step: int,
    cells: Cells,
    progress: np.ndarray,
    beacons: np.ndarray,
    tune: np.ndarray,
) -> None:
    for robot in range(len(cells)):
        plan, place = plans[robot], places[robot]
        if plan.tag:
            on_course = place.row == cells[robot, 0] and place.col == cells[robot, 1]
            if not (on_course and 0 <= step - np.int64(plan.step) < plan.lengths[place.member]):
                plan.tag = 0
        beacons[robot].plan = plan.tag
        stuck = progress[robot].frustration >= tune[11] and beacons[robot].to_go > 0 and not plan.tag
        beacons[robot].frustration = progress[robot].frustration if stuck else 0


@njit(cache=True)
def _elect(
    plans: np.ndarray,
    step: int,
    ids: np.ndarray,
    cells: Cells,
    beacons: np.ndarray,
    heard_ids: np.ndarray,
    heard_cells: Cells,
    heard: np.ndarray,
    links: Links,
    tune: np.ndarray,
) -> np.ndarray:
    """Drop plans that a fellow member has left, and return the robots that lead a new one."""
    leads = np.zeros(len(ids), np.bool_)
    for robot in range(len(ids)):
        plan, own = plans[robot], beacons[robot]
        leads[robot] = own.frustration > 0
        if not (plan.tag or leads[robot]):
            continue
        flowing = 0
        for sender in links[robot]:
            if sender < 0:
                break
            other = heard[sender]
            distance = abs(heard_cells[sender, 0] - cells[robot, 0]) + abs(
                heard_cells[sender, 1] - cells[robot, 1]
            )
            outranked = (other.frustration, heard_ids[sender]) > (own.frustration, ids[robot])
            flowing += other.to_go > 0 and other.frustration == 0
            if outranked or (other.plan and distance <= tune[12]):
                leads[robot] = False
            if plan.tag and other.plan != plan.tag:
                member = _member_index(plan, heard_ids[sender])
                if member >= 0 and step - np.int64(plan.step) < plan.lengths[member] and distance <= tune[23]:
                    plan.tag = 0
        if own.frustration < min(tune[11] + tune[22] * flowing, 255):
            leads[robot] = False
    return np.flatnonzero(leads)


@njit(cache=True)
def _member_index(plan: np.void, identity: int) -> int:
    for member in range(min(plan.members, MAX_MEMBERS)):
        if plan.ids[member] == identity:
            return member
    return -1


@njit(cache=True)
def _follow(
    plans: np.ndarray,
    places: np.ndarray,
    step: int,
    ids: np.ndarray,
    cells: Cells,
    progress: np.ndarray,
    own: Records,
    heard: Records,
    links: Links,
    tune: np.ndarray,
) -> np.ndarray:
    moves = np.full(len(ids), -1, np.int64)
    first = heard.shape[1] - _PLAN_BYTES
    offered = heard[:, first] != 0
    for robot in range(len(ids)):
        if own[robot, 0]:
            _consider(plans, places, robot, own[robot], step, ids[robot], cells[robot])
        for sender in links[robot]:
            if sender < 0:
                break
            if offered[sender]:
                _consider(plans, places, robot, heard[sender, first:], step, ids[robot], cells[robot])
        plan, place = plans[robot], places[robot]
        elapsed = step - np.int64(plan.step)
        if plan.tag and elapsed < min(plan.lengths[place.member], MAX_PLAN_STEPS):
            move = move_at(plan.moves[place.member * _WORDS + elapsed // ROUTE_MOVES], elapsed % ROUTE_MOVES)
            moves[robot] = move
            place.row, place.col = cells[robot, 0] + MOVES[move, 0], cells[robot, 1] + MOVES[move, 1]
            progress[robot].frustration = min(progress[robot].frustration, tune[24])
    return moves


@njit(cache=True)
def _consider(
    plans: np.ndarray,
    places: np.ndarray,
    robot: int,
    record: np.ndarray,
    step: int,
    identity: int,
    cell: Cells,
) -> None:
    """Join a plan made this step, unless a more frustrated leader has made one too."""
    offer, held = record.copy().view(PLAN)[0], plans[robot]
    member = _member_index(offer, identity)
    if member < 0 or offer.step != step:
        return
    if held.tag and held.step == step and (held.frustration, held.ids[0]) > (offer.frustration, offer.ids[0]):
        return
    plans[robot] = offer
    places[robot].member = member


_PLAN_BYTES = PLAN.itemsize
