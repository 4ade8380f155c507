"""One step's decision, as rounds of broadcasts. A robot runs it for itself, the evaluator for a whole fleet."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnn_planner.decision.ballot import BALLOT, write_ballots
from gnn_planner.decision.escape import PLAN, Escapes
from gnn_planner.decision.progress import PROGRESS, track_progress
from gnn_planner.decision.settings import Settings
from gnn_planner.decision.shield import propose_moves
from gnn_planner.perception.belief import Beliefs
from gnn_planner.policy.beacon import BEACON
from gnn_planner.policy.inbox import Inbox, Records
from gnn_planner.policy.messages import gather_messages
from gnn_planner.policy.model import Model
from gnn_planner.policy.observer import Observer
from gnn_planner.world.grid import Cell, Cells
from gnn_planner.world.sensing import Scans

TUNE = np.array(
    [0, 0, 10, 1, 0, 0, 0, 1, 4, 4, 1, 8, 3, 7, 16, 6, 999, 6, 10000, 2000, 20, 0, 2, 99, 4, 0, 0], float
)


class Round(NamedTuple):
    name: str
    size: int  # bytes in a record; it often ends in zeros
    reusable: bool  # whether a late neighbour's last record may stand in


class Proposals(NamedTuple):
    moves: NDArray[np.int64]
    priorities: NDArray[np.uint32]


class Planner:
    """Every array has one row a robot, and a robot's result depends only on its row and on what it heard."""

    def __init__(
        self, model: Model, settings: Settings, *, ids: np.ndarray, goals: Cells, maps: NDArray[np.bool_]
    ) -> None:
        manifest = model.manifest
        self.fov = manifest.fov
        self.r_comm = float(manifest.r_comm if settings.r_comm is None else settings.r_comm)
        self.rounds = _list_rounds(manifest.hops, manifest.message_bytes, settings)
        self.escaping = np.zeros(len(ids), np.bool_)  # whether a plan chose the robot's last ranking
        self._model, self._settings = model, settings
        self._ids = np.array(ids, np.int32)
        self.beliefs = Beliefs(goals, maps, prior_map=settings.prior_map)
        self._observer = Observer(manifest.observation, self.beliefs)
        self._escapes = Escapes(self._ids, settings.seed, TUNE)
        self._progress = np.zeros(len(ids), PROGRESS)
        # Each hop's latest outgoing features, side by side.
        self._features = np.zeros((len(ids), manifest.hops * manifest.message_bytes), np.uint8)

    def decide(self, step: int, cells: Cells, scans: Scans) -> Generator[Records, Inbox, Proposals]:
        """Yields the records to broadcast in each of `rounds`, and is sent what was heard in it."""
        cells, scans = np.ascontiguousarray(cells, np.int32), np.ascontiguousarray(scans, np.uint8)
        settings, beliefs = self._settings, self.beliefs
        beacons = self._observer.announce(cells, scans)
        track_progress(self._progress, step, cells, beacons, beliefs.nearest, TUNE)
        if settings.escape:
            self._escapes.announce(step, cells, self._progress, beacons)
        inbox = yield _as_records(beacons)

        awake = self._observer.listen(cells, inbox)
        observations = self._observer.observe(awake, cells, scans, inbox)
        plans = None
        if settings.escape:
            plans = self._escapes.lead(step, cells, beliefs, self._progress, beacons, inbox)
        scores, plan_inbox = yield from self._score_moves(cells, awake, observations, plans)
        if plans is not None and plan_inbox is not None:
            planned = self._escapes.follow(step, cells, self._progress, plans, plan_inbox)
        else:
            planned = np.full(len(cells), -1)
        self.escaping = planned >= 0

        use_pibt = settings.shield == "pibt"
        ballots = write_ballots(
            use_pibt,
            settings.seed,
            step,
            self._ids,
            cells,
            beliefs.terrain,
            awake,
            scores,
            float(self._model.manifest.temperature),
            self._progress,
            planned,
        )
        inbox = yield _as_records(ballots)

        heard, reach = inbox.records.view(BALLOT).ravel(), max(int(self.r_comm), self.fov // 2)
        moves = propose_moves(
            use_pibt, reach, self._ids, cells, scans, ballots, inbox.ids, inbox.cells, heard, inbox.links
        )
        return Proposals(moves, ballots["priority"].copy())

    def set_goal(self, robot: int, goal: Cell) -> None:
        self.beliefs.set_goal(robot, goal)

    def cost_to_go(self, cells: Cells) -> NDArray[np.uint16]:
        return self.beliefs.steps_to_go(np.asarray(cells))

    def keep(self, robots: NDArray[np.bool_]) -> None:
        """Forget the other robots, between steps."""
        self._observer.keep(robots)
        self._escapes.keep(robots)
        self._ids, self._progress, self._features = (
            self._ids[robots],
            self._progress[robots],
            self._features[robots],
        )

    def _score_moves(
        self, cells: Cells, awake: np.ndarray, observations: np.ndarray, plans: Records | None
    ) -> Generator[Records, Inbox, tuple[np.ndarray, Inbox | None]]:
        """Run the network. Plans ride behind the first features, whose inbox is returned with the scores."""
        model, manifest, delayed = self._model, self._model.manifest, self._settings.delayed_hops
        width = manifest.message_bytes
        outputs = model.encode(observations) if len(awake) else [np.empty((0, 5), np.float32)]
        first_inbox = (yield plans) if plans is not None and not manifest.hops else None
        for hop in range(manifest.hops):
            features = self._features[:, hop * width : (hop + 1) * width]
            features[:] = 0
            if len(awake):
                features[awake] = outputs[1].view(np.uint8)
            if hop == 0:
                parts = [self._features if delayed else features] + ([] if plans is None else [plans])
                inbox = first_inbox = yield np.concatenate(parts, axis=1)
            elif not delayed:
                inbox = yield features.copy()
            if len(awake):
                first = hop * width if delayed else 0
                heard = gather_messages(
                    awake, cells, inbox.records, inbox.cells, inbox.links, manifest.neighbours, first, width
                )
                outputs = model.hop(hop, outputs[0], *heard)
        return outputs[0], first_inbox


def _list_rounds(hops: int, message_bytes: int, settings: Settings) -> tuple[Round, ...]:
    sizes = [hops * message_bytes] if settings.delayed_hops and hops else [message_bytes] * hops
    if settings.escape:
        sizes[:1] = [sum(sizes[:1]) + PLAN.itemsize]
    return (
        Round("beacon", BEACON.itemsize, reusable=True),
        *(Round(f"hop{hop + 1}", size, reusable=True) for hop, size in enumerate(sizes)),
        Round("ballot", BALLOT.itemsize, reusable=False),
    )


def _as_records(structs: np.ndarray) -> Records:
    return structs.view(np.uint8).reshape(len(structs), -1)
