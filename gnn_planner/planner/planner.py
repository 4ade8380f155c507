"""One step's decision, as rounds of broadcasts. A robot runs it for itself, the evaluator for a fleet."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.planner.beacon import BEACON
from gnn_planner.planner.belief import Beliefs
from gnn_planner.planner.escape import Escapes
from gnn_planner.planner.escape_plan import PLAN_BYTES
from gnn_planner.planner.features import gather_messages
from gnn_planner.planner.frustration import PROGRESS, track_frustration
from gnn_planner.planner.inbox import Inbox, Records
from gnn_planner.planner.model import Model
from gnn_planner.planner.observer import Observer
from gnn_planner.planner.ranking import RANKING, RankingRule, Scoring, rank_moves
from gnn_planner.planner.settings import Settings
from gnn_planner.planner.shared_goal import NOBODY, announce_queues, join_queues, new_queues
from gnn_planner.planner.shield import MAX_REVISIONS, Proposals, new_proposals, run_shield
from gnn_planner.planner.situation import Situation
from gnn_planner.world.grid import Blocked, Cell, Cells, ClosedMoves
from gnn_planner.world.sensing import Scans

_NO_SCORES = np.empty((0, 5), np.float32)


class Round(NamedTuple):
    name: str
    size: int  # bytes in a record; it often ends in zeros
    reusable: bool  # whether a late neighbour's last record may stand in
    revises: bool = False  # the ranking before it, and is left out by a robot whose last that was


class Planner:
    """Every array has one row a robot, and a robot's result depends only on its row and on what it heard."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        *,
        ids: np.ndarray,
        goals: Cells,
        maps: Blocked,
        closed: ClosedMoves | None = None,
        floors: np.ndarray | None = None,
    ) -> None:
        """`maps`, `closed` and `floors` are as `Beliefs` takes them."""
        manifest = model.manifest
        self.fov = manifest.fov
        self.r_comm = settings.radio_range(manifest)
        self.rounds = _list_rounds(manifest.hops, manifest.message_bytes, settings)
        has_routes = manifest.observation == "routes"
        guided = settings.guidance and settings.prior_map and has_routes
        self.beliefs = Beliefs(
            goals, maps, closed, prior_map=settings.prior_map, guided=guided, floors=floors
        )
        self.planned = np.full(len(ids), -1)  # the move that an escape plan last asked for, or -1
        self.scoring: Scoring  # of the last step decided
        self._model, self._settings = model, settings
        self._rule = RankingRule(
            settings.shield == "pibt", settings.seed, float(manifest.temperature), has_routes
        )
        self._ids = np.array(ids, np.int32)
        self._observer = Observer(manifest.observation, self.beliefs)
        self._escapes = Escapes(len(ids), settings.seed, has_routes=has_routes)
        self._progress = np.zeros(len(ids), PROGRESS)
        self._queues = new_queues(len(ids))
        # With delayed hops: the features that wait for the next step, each at its place in the record.
        self._held_back = np.zeros((len(ids), manifest.hops * manifest.message_bytes), np.uint8)

    def decide(
        self, step: int, cells: Cells, scans: Scans, *, resting: bool = False
    ) -> Generator[Records, Inbox, Proposals]:
        """Yields the records to broadcast in each of `rounds`, and is sent what was heard in it.

        It ends early once no ranking is to be revised. For a neighbour that has ended, send its last.

        The scans' robots are read only after the beacons are in, so a host may mark them in place until then.
        A step in which the robots are `resting` adds nothing to their frustration.
        """
        cells, scans = np.ascontiguousarray(cells, np.int32), np.ascontiguousarray(scans, np.uint8)
        settings, maps = self._settings, self.beliefs.maps
        beacons = self._observer.announce(cells, scans)
        situation = Situation(int(step), self._ids, cells, scans, beacons, self._progress)
        announce_queues(self._queues, cells, beacons)
        if not resting:
            track_frustration(self._progress, step, cells, beacons, maps.nearest)
        if settings.escape:
            self._escapes.announce(situation)
        inbox = (yield _as_records(beacons)).read_as(BEACON)

        awake = self._observer.listen(cells, inbox)
        awake = join_queues(self._queues, maps.cost_to_go, cells, beacons, inbox, awake)
        excused = self._queues["rival"]
        observations = self._observer.observe(awake, cells, scans, inbox)
        records = np.zeros((len(cells), self.rounds[1].size), np.uint8)
        if settings.escape:
            self._escapes.lead(situation, maps, inbox, records, excused)
        outputs = self._model.encode(observations) if len(awake) else [_NO_SCORES]
        if self._model.manifest.hops:
            self._write_first_features(records, awake, outputs)
        if self._model.manifest.hops or settings.escape:
            inbox = yield records
        if settings.escape:
            self.planned = self._escapes.follow(situation, records, inbox)
            self.planned[excused] = -1
        scores = yield from self._run_hops(cells, awake, outputs, inbox)
        self.scoring = Scoring(awake, observations, scores)

        rankings = rank_moves(self._rule, situation, maps, self.scoring, self.planned)
        proposals, revision, goes_on = new_proposals(len(cells)), 0, True
        while goes_on:
            inbox = (yield _as_records(rankings)).read_as(RANKING)
            rankings, goes_on = run_shield(
                self._rule.use_pibt,
                self.r_comm,
                revision,
                self._ids,
                cells,
                scans,
                rankings,
                inbox,
                proposals,
            )
            revision += 1
        return proposals

    def set_goal(self, robot: int, goal: Cell, *, passing: bool = False) -> None:
        """A robot that is only `passing` neither queues for the cell, nor keeps others from it."""
        self.beliefs.set_goal(robot, goal)
        self._queues[robot] = (passing, NOBODY, False, False)

    def queues_behind(self, robot: int) -> tuple[int, bool] | None:
        """The id of a robot that has the same goal and is ahead of this one, and whether it is on it."""
        _, behind, is_owner, _ = self._queues[robot].item()
        return None if behind == NOBODY else (behind, is_owner)

    def keep(self, robots: NDArray[np.bool_]) -> None:
        """Forget the other robots, between steps."""
        self._observer.keep(robots)
        self._escapes.keep(robots)
        self._ids, self._progress = self._ids[robots], self._progress[robots]
        self.planned, self._held_back = self.planned[robots], self._held_back[robots]
        self._queues = self._queues[robots]

    def _write_first_features(self, records: Records, awake: np.ndarray, outputs: list[np.ndarray]) -> None:
        if self._settings.delayed_hops:
            records[:, : self._held_back.shape[1]] = self._held_back
            self._held_back[:] = 0
        self._write_features(records, 0, awake, outputs)

    def _write_features(
        self, records: Records, first: int, awake: np.ndarray, outputs: list[np.ndarray]
    ) -> None:
        if len(awake):
            rows = awake if len(awake) < len(records) else slice(None)  # a slice is several times quicker
            records[rows, first : first + self._model.manifest.message_bytes] = outputs[1].view(np.uint8)

    def _run_hops(
        self, cells: Cells, awake: np.ndarray, outputs: list[np.ndarray], inbox: Inbox
    ) -> Generator[Records, Inbox, np.ndarray]:
        """From the encoder's outputs and the first features heard, to the scores of the robots awake."""
        manifest, delayed = self._model.manifest, self._settings.delayed_hops
        width, slots = manifest.message_bytes, manifest.neighbours
        for hop in range(manifest.hops):
            first = hop * width if delayed else 0
            if hop:
                records = self._held_back if delayed else np.zeros((len(cells), width), np.uint8)
                self._write_features(records, first, awake, outputs)
                if not delayed:
                    inbox = yield records
            if len(awake):
                heard = gather_messages(awake, cells, inbox, slots, first, width)
                outputs = self._model.hop(hop, outputs[0], *heard)
        return outputs[0]


def _list_rounds(hops: int, message_bytes: int, settings: Settings) -> tuple[Round, ...]:
    """An escape plan rides behind the first features, or alone if there are none."""
    sizes = [hops * message_bytes] if settings.delayed_hops and hops else [message_bytes] * hops
    if settings.escape:
        sizes[:1] = [sum(sizes[:1]) + PLAN_BYTES]
    return (
        Round("beacon", BEACON.itemsize, reusable=True),
        *(Round(f"hop{hop + 1}", size, reusable=True) for hop, size in enumerate(sizes)),
        Round("ranking", RANKING.itemsize, reusable=False),
        *[Round("revision", RANKING.itemsize, reusable=True, revises=True)] * MAX_REVISIONS,
    )


def _as_records(structs: np.ndarray) -> Records:
    return np.ndarray((len(structs), structs.itemsize), np.uint8, structs)
