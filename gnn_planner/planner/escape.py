"""Escape from livelocks: the most frustrated robot nearby plans for its neighbours, and they follow.

A plan is only a preference. It goes through the shield and the claims like any other ranking, and a member
drops it on the first deviation that it notices or hears of.
"""

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.belief import Maps
from gnn_planner.planner.escape_plan import PLAN, PLAN_BYTES, find_member, pack_plan, planned_move
from gnn_planner.planner.escape_search import plan_escape
from gnn_planner.planner.frustration import REVISIT
from gnn_planner.planner.inbox import Inbox, Records
from gnn_planner.planner.situation import Situation
from gnn_planner.world.grid import MOVES

# A robot is stuck after one revisit, but leads only after six more for each neighbour that is getting on.
# So a pair in a dead end acts at once, and a flowing crowd is left to flow.
_STUCK = REVISIT
_PATIENCE = 6 * REVISIT
_PATIENCE_WITHOUT_ROUTES = 2 * REVISIT  # a network that sees no cost-to-go needs escapes to get round walls
_CLEARANCE = 3  # moves from anyone on a plan, for a new one to start

_UNPLANNED = np.array([-1])  # to repeat it is several times quicker than `np.full`
_PLACE = np.dtype([("member", "<i4"), ("row", "<i4"), ("col", "<i4")])  # in the plan, and where it should be


class Escapes:
    """Each step: `announce` in the beacons, `lead` once they are heard, `follow` once the plans are.

    Plans travel as the last bytes of the records that `lead` and `follow` are given.
    """

    def __init__(self, robots: int, seed: int, *, has_routes: bool) -> None:
        self._seed, self._patience = seed, _PATIENCE if has_routes else _PATIENCE_WITHOUT_ROUTES
        self._plans = np.zeros(robots, PLAN)
        self._places = np.zeros(robots, _PLACE)
        self._in_play = False  # whether any robot follows a plan or asks to lead one; mostly none does

    def announce(self, situation: Situation) -> None:
        self._in_play = _announce(self._plans, self._places, situation)

    def lead(
        self,
        situation: Situation,
        maps: Maps,
        inbox: Inbox,
        records: Records,
        excused: NDArray[np.bool_],
    ) -> None:
        """`inbox` has the beacons. `excused` robots lead no plan, even if they have asked to."""
        if not self._in_play:
            return
        step, own_ids, cells, _, beacons, progress = situation
        leaders, heard = _elect(self._plans, situation, inbox, self._patience), inbox.records
        for leader in leaders[~excused[leaders]].tolist():
            near = inbox.links[leader][inbox.links[leader] >= 0]
            near = near[heard["plan"][near] == 0]
            found = plan_escape(
                maps.terrain[leader],
                maps.closed[leader % len(maps.closed)],
                np.concatenate([cells[leader : leader + 1], inbox.cells[near]]),
                np.concatenate([beacons[leader : leader + 1], heard[near]]),
                (self._seed + 7919 * step + int(own_ids[leader])) % 2**31,
            )
            if found is None:
                progress["frustration"][leader] = 0  # lets another robot try
            else:
                members, paths = found
                ids = np.append(own_ids[leader], inbox.ids[near])[members]
                records[leader, -PLAN_BYTES:] = pack_plan(step, progress["frustration"][leader], ids, paths)

    def follow(self, situation: Situation, records: Records, inbox: Inbox) -> np.ndarray:
        """Each robot's planned move, or -1."""
        if not (self._in_play or np.count_nonzero(inbox.records[:, -PLAN_BYTES])):
            return _UNPLANNED.repeat(len(records))
        return _follow(self._plans, self._places, situation, records, inbox)

    def keep(self, robots: NDArray[np.bool_]) -> None:
        self._plans, self._places = self._plans[robots], self._places[robots]


@cached_njit
def _announce(plans: np.ndarray, places: np.ndarray, situation: Situation) -> bool:
    step, _, cells, _, beacons, progress = situation
    in_play = False
    for robot in range(len(cells)):
        plan, place, frustration = plans[robot], places[robot], progress[robot].frustration
        on_course = place.row == cells[robot, 0] and place.col == cells[robot, 1]
        if not on_course or planned_move(plan, place.member, step) < 0:
            plan.tag = 0
        beacons[robot].plan = plan.tag
        stuck = frustration >= _STUCK and beacons[robot].to_go > 0 and not plan.tag
        beacons[robot].frustration = frustration if stuck else 0
        in_play |= stuck or plan.tag != 0
    return in_play


@cached_njit
def _elect(plans: np.ndarray, situation: Situation, inbox: Inbox, patience: int) -> np.ndarray:
    """Drop plans that a fellow member has left, and return the robots that lead a new one."""
    step, ids, cells, _, beacons, _ = situation
    heard_ids, heard_cells, heard, links = inbox
    leads = np.zeros(len(ids), np.bool_)
    for robot in range(len(ids)):
        plan, frustration = plans[robot], beacons[robot].frustration
        if not (plan.tag or frustration):
            continue
        flowing, gives_way = 0, False
        for sender in links[robot]:
            if sender < 0:
                break
            other = heard[sender]
            d_row, d_col = heard_cells[sender, 0] - cells[robot, 0], heard_cells[sender, 1] - cells[robot, 1]
            flowing += other.to_go > 0 and other.frustration == 0
            gives_way |= (other.frustration, heard_ids[sender]) > (frustration, ids[robot])
            gives_way |= other.plan != 0 and abs(d_row) + abs(d_col) <= _CLEARANCE
            if other.plan != plan.tag and planned_move(plan, find_member(plan, heard_ids[sender]), step) >= 0:
                plan.tag = 0
        leads[robot] = not gives_way and frustration >= min(_STUCK + patience * flowing, 255)
    return np.flatnonzero(leads)


@cached_njit
def _follow(
    plans: np.ndarray, places: np.ndarray, situation: Situation, own: Records, inbox: Inbox
) -> np.ndarray:
    step, ids, cells, _, _, progress = situation
    _, _, heard, links = inbox
    moves = np.empty(len(ids), np.int64)
    first = own.shape[1] - PLAN_BYTES
    offers = heard[:, first] != 0
    for robot in range(len(ids)):
        if own[robot, first]:
            _consider(plans, places, robot, own[robot, first:], step, ids[robot])
        for sender in links[robot]:
            if sender < 0:
                break
            if offers[sender]:
                _consider(plans, places, robot, heard[sender, first:], step, ids[robot])
        place = places[robot]
        moves[robot] = move = planned_move(plans[robot], place.member, step)
        if move >= 0:
            place.row, place.col = cells[robot, 0] + MOVES[move, 0], cells[robot, 1] + MOVES[move, 1]
            progress[robot].frustration = min(progress[robot].frustration, _STUCK)
    return moves


@cached_njit
def _consider(
    plans: np.ndarray, places: np.ndarray, robot: int, record: np.ndarray, step: int, identity: int
) -> None:
    """Join a plan made this step, unless a more frustrated leader has made one too."""
    offer, held = record.copy().view(PLAN)[0], plans[robot]
    member = find_member(offer, identity)
    outranked = held.step == step and (held.frustration, held.ids[0]) > (offer.frustration, offer.ids[0])
    if member >= 0 and offer.step == step and not (held.tag and outranked):
        plans[robot] = offer
        places[robot].member = member
