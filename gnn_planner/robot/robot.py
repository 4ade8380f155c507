"""The onboard state machine. It does no I/O: observations, frames and the time go in; frames and moves come out.

Each step is a `Turn`, agreed with the neighbours. A move that wins becomes a claim, and is driven once `Claims`
allows it; meanwhile the next turn begins from the claimed cell. When observations carry step numbers, the
world sets the pace instead, and the paths are those of the batch evaluator as long as no wait times out.
"""

import math
import secrets
from collections import Counter

import numpy as np

from gnn_planner.decision.planner import Planner
from gnn_planner.decision.settings import Settings
from gnn_planner.errors import InputError
from gnn_planner.policy.model import Model
from gnn_planner.robot.claims import Claims, Grant, Request, beside, move_between
from gnn_planner.robot.detour import Detour
from gnn_planner.robot.frames import (
    CONTESTING,
    DECIDING,
    GOING,
    MAX_GRANTS,
    MAX_ID,
    STAYING,
    Frame,
    FrameError,
)
from gnn_planner.robot.link import Link, Network
from gnn_planner.robot.peers import Peer
from gnn_planner.robot.signals import Move, Observation, Output, Status, Tile, scan_reach
from gnn_planner.robot.timing import LOCKSTEP, Timing
from gnn_planner.robot.turn import Turn
from gnn_planner.robot.view import ANY, View, sensed_robots
from gnn_planner.world.grid import WAIT, Blocked, Cell, format_cell
from gnn_planner.world.sensing import FREE, ROBOT, WALL

_STUCK_STEPS = 10  # without a move, after which a robot reports that it is blocked


class Robot:
    """Feed it with `observe` and `receive`, and call `poll` whenever the clock reaches `wake_at`."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        robot_id: int,
        goal: Cell,
        blocked: Blocked,
        *,
        network: Network | None = None,
        timing: Timing | None = None,
        boot: int | None = None,
    ) -> None:
        if not 0 <= robot_id <= MAX_ID:
            raise InputError("robot id", f"{robot_id} is outside 0 to {MAX_ID}")
        self.id, self.boot = robot_id, secrets.randbits(32) if boot is None else boot
        self.goal = self._waypoint = (int(goal[0]), int(goal[1]))
        self.held = False  # while set, the robot starts no move but still answers its neighbours
        self.wake_at = math.inf
        self.counters: Counter[str] = Counter()
        self._timing, self._shape = timing or Timing(), blocked.shape
        goals = np.array([goal], np.int32)
        self._planner = planner = Planner(
            model, settings, ids=np.array([robot_id]), goals=goals, maps=blocked[None]
        )
        self.scan_reach = scan_reach(planner.fov, planner.r_comm)
        self.link = Link(network or Network(), self._timing, planner, model.manifest.digest, self.counters)
        self._detour = Detour(blocked, prior_map=settings.prior_map, silence=self._timing.silence)
        self._claims = Claims(
            robot_id, self.boot, self._timing, math.inf
        )  # replaced by the first observation
        self._turn: Turn | None = None
        self._opening: Observation | None = None  # in lockstep, the first observation of the world's step
        self._expected: set[Cell] = set()  # in lockstep, the robots in range at that moment
        self._requests: dict[Cell, Request] = {}
        self._command: Move | None = None
        self._claim_step = self._moved_step = 0
        self._claimed_at = self._rest_until = self._twin_until = self._surveyed_at = self._now = -math.inf
        self._announced = (DECIDING, 1)
        self._obstacle = ""

    @property
    def tiles(self) -> frozenset[Tile]:
        return self.link.tiles

    @property
    def step(self) -> int:
        return self._turn.step if self._turn else 0

    @property
    def next_cell(self) -> Cell | None:
        """The cell claimed for the next move, so that a follower can turn towards it in good time."""
        return self._claims.target

    @property
    def status(self) -> Status:
        seen = self._claims.seen
        if self._now < self._twin_until:
            return Status("duplicate", f"another robot is using id {self.id}")
        if self._turn is None or seen is None:
            return Status("starting", "waiting for a pose and a scan")
        if self.held:
            return Status("held")
        if seen.cell == self.goal and not self._claims.entering:
            return Status("arrived")
        if not self._opening and self._now - seen.time > self._timing.silence:
            return Status("blocked", "the pose or the scan is out of date")
        if self._detour.cut_off_for:
            cells = ", ".join(map(format_cell, sorted(self._detour.silent)))
            return Status("blocked", f"no route past the silent robot at {cells}")
        if self.step - self._moved_step > _STUCK_STEPS:
            return Status("blocked", self._obstacle or self._blocked_by_neighbours(self._turn))
        return Status("moving")

    def set_goal(self, goal: Cell) -> None:
        """Takes effect from the next step."""
        self.goal, self._moved_step = (int(goal[0]), int(goal[1])), self.step

    def observe(self, seen: Observation, now: float) -> None:
        first = self.wake_at == math.inf
        if first and len(seen.scan) <= 2 * self.scan_reach:
            raise InputError("scan", f"it must reach {self.scan_reach} cells each way")
        if seen.step is not None:
            seen = seen._replace(time=seen.step)
            if self._opening is None or seen.time > self._opening.time:
                self._opening = seen
        if first:
            timing, time = (LOCKSTEP, seen.time) if self._opening else (self._timing, now)
            self._claims = Claims(self.id, self.boot, timing, time)
            self.link.move_to(seen.cell, self._shape)
        self._claims.observe(seen)
        self.wake_at = now

    def receive(self, data: bytes, now: float) -> None:
        try:
            self.hear(self.link.codec.decode(data), now)
        except FrameError as error:
            self.counters[error.args[0]] += 1

    def hear(self, frame: Frame, now: float) -> None:
        """`receive`, for a frame that this robot's codec has decoded."""
        if frame.sender == self.id:
            if frame.boot != self.boot:
                self.counters["duplicate_id"] += 1
                self._twin_until = now + self._timing.silence
            return
        self.counters["frames_received"] += 1
        news, turn = self.link.hear(frame, now), self._turn
        if news is None or turn is None:
            return
        # Once a turn is settled, only a neighbour's later step or the claimed cell can change anything.
        news = news and (
            turn.phase <= CONTESTING or frame.step > turn.step or frame.cell == self._claims.target
        )
        request = frame.request
        # In lockstep, a robot whose own step is not the requester's cannot vouch for where it is.
        if request and (self._opening is None or frame.step == self._opening.step):
            self._requests[request.cell] = request
            news = news or abs(request.cell[0] - turn.cell[0]) + abs(request.cell[1] - turn.cell[1]) <= 2
        for grant in frame.grants:
            self._claims.accept(grant)
            news = news or grant.robot == self.id
        if news:
            self.wake_at = now
        elif frame.missed:
            self.wake_at = min(self.wake_at, max(now, self.link.next_repeat()))

    def poll(self, now: float) -> Output:
        self._now, self._command, seen = now, None, self._claims.seen
        if seen is None:
            self.wake_at += self._timing.repeat
            return Output(None, self.link.tile, None)
        self.wake_at = math.inf
        if now - self._surveyed_at >= self._timing.heartbeat:
            self._survey(seen, now)
        self._follow_world(seen, now)
        while True:
            self._drive(seen, now)
            turn = self._begin_if_due(seen, now)
            self._decide(turn, now)
            if turn.phase != CONTESTING or not self._contest(turn, now):
                break
        if self._opening and turn.phase == STAYING and self._claim_step <= turn.step:
            self._command, self._claim_step = Move(turn.step, WAIT, turn.cell), turn.step + 1
        frame = self._speak(turn, seen, now)
        self.wake_at = min(self.wake_at, self.link.next_repeat())
        return Output(frame, self.link.tile, self._command)

    # Steps

    def _follow_world(self, seen: Observation, now: float) -> None:
        """Begin anew if the world has gone on to another step, or the body is not where the plan has it."""
        turn, claims = self._turn, self._claims
        if self._opening:
            if turn is None or turn.step != self._opening.step:
                self.counters["timeouts"] += bool(turn and (turn.phase <= CONTESTING or claims.target))
                claims.withdraw()
                self._begin(int(self._opening.time), self._opening.cell, self._opening, now)
            return
        body = claims.entering or seen.cell
        if turn is None or body != (claims.origin or self._planned_cell(turn)):
            claims.withdraw()
            self._begin(self.step + (turn is not None), body, seen, now)

    def _planned_cell(self, turn: Turn) -> Cell:
        return turn.target if turn.phase == GOING else turn.cell

    def _begin_if_due(self, seen: Observation, now: float) -> Turn:
        turn, claims = self._turn, self._claims
        assert turn is not None
        if self._opening or (claims.target and claims.entering):  # never plan more than one cell ahead
            return turn
        lead = 0
        if any(peer.frame.step > turn.step for peer in self.link.peers.values()):
            lead = max(
                (peer.frame.step for peer in turn.in_range(self.link.peers.values()).values()), default=0
            )
        # A wait lasts as long as a move, unless a neighbour is ready sooner.
        waited = turn.phase == STAYING and (
            lead > turn.step or self._past(turn.began_at + self._timing.fastest_move)
        )
        if turn.phase == GOING or waited or lead > turn.step + 1:
            return self._begin(max(turn.step + 1, lead), self._planned_cell(turn), seen, now)
        return turn

    def _begin(self, step: int, cell: Cell, seen: Observation, now: float) -> Turn:
        link, last = self.link, self._turn
        if last and (last.phase == DECIDING or step != last.step + 1):
            link.drop_records()
        if last is None or step != last.step + 1 or cell == self.goal:
            self._moved_step = step
        link.move_to(cell, self._shape)
        sensed, heard = self._survey(seen, now)
        waypoint, closed = self._detour.steer(cell, self.goal)
        if waypoint != self._waypoint:
            self._planner.set_goal(0, waypoint)
            self._waypoint = waypoint
        view = View(seen, cell, self._planner.fov)
        if self._opening:
            self._expected = sensed - {cell}
        else:
            view.replace(heard, ROBOT, FREE)
            self._expected = {peer.cell_at(step) for peer in link.peers.values()}
        view.replace(closed, FREE, WALL)
        view.replace(self._detour.silent, ANY, WALL)
        view.replace((self._expected - self._detour.silent) | {cell}, ANY, ROBOT)
        self._turn = turn = Turn(self._planner, step, cell, view, now)
        self._announced = (turn.phase, turn.links)
        link.publish(turn.record)
        self.counters["steps"] += 1
        return turn

    def _survey(self, seen: Observation, now: float) -> tuple[set[Cell], set[Cell]]:
        """Notice who has fallen silent. Returns the cells that show robots, and those that are spoken for."""
        self._surveyed_at = now
        self.link.forget_silent(now)
        heard = {cell for peer in self.link.peers.values() for cell in peer.body()}
        heard.update((seen.cell, self._claims.entering or seen.cell))
        sensed = sensed_robots(seen, self._planner.r_comm)
        self._detour.survey(seen, sensed - heard, heard, now)
        return sensed, heard

    def _decide(self, turn: Turn, now: float) -> None:
        if turn.phase != DECIDING:
            return
        peers = self.link.peers.values()
        neighbours = turn.in_range(peers)
        if self._opening:
            neighbours = {cell: peer for cell, peer in neighbours.items() if cell in self._expected}
        while turn.phase == DECIDING and self._round_is_over(turn, neighbours, now):
            if turn.round == 0 and not self._opening:  # the beacons have told where everybody will be
                turn.view.replace(self._expected - {turn.cell}, ROBOT, FREE)
                turn.view.replace([peer.cell_at(turn.step) for peer in peers], ANY, ROBOT)
            turn.close_round(neighbours, now)
            if turn.phase == DECIDING:
                self.link.publish(turn.record)

    def _round_is_over(self, turn: Turn, neighbours: dict[Cell, Peer], now: float) -> bool:
        step, index, timing = turn.step, turn.round, self._timing
        late = [peer for peer in neighbours.values() if peer.record_steps[index] < step]
        unknown = self._expected - neighbours.keys() if self._opening else set()
        if not late and not unknown:
            return True
        if not self._opening and index and self._planner.rounds[index].reusable:
            over = self._past(turn.round_began_at + timing.feature_wait)
            self.counters["late_features"] += over
            return over
        if (not late and unknown <= self._detour.silent) or self._past(turn.began_at + timing.patience):
            self.counters["timeouts"] += 1
            return True
        # In lockstep nothing delays a beacon, so one that is late has probably been lost.
        lost = any((peer.frame.step, peer.frame.published) > (step, index) for peer in late)
        if (lost or (self._opening and not index)) and self._past(turn.round_began_at + timing.repeat):
            self.link.ask_for_repeats(now, 2)
        return False

    def _contest(self, turn: Turn, now: float) -> bool:
        """Returns whether the turn was settled."""
        verdict = turn.contest(self.id, self.link.peers.values())
        if self.held or now < self._twin_until:
            verdict = STAYING
        elif verdict == GOING and (self._claims.target or not self._past(self._rest_until)):
            return False
        elif verdict == CONTESTING:
            if not self._past(turn.round_began_at + self._timing.patience):
                return False
            self.counters["timeouts"] += 1
            verdict = STAYING
        turn.phase = verdict
        if verdict == GOING:
            self._claims.claim(turn.cell, turn.target)
            self._claim_step, self._claimed_at = turn.step, now
        return True

    # Moves

    def _drive(self, seen: Observation, now: float) -> None:
        claims, stopped = self._claims, self.held or now < self._twin_until
        if seen.halted and seen.entering and claims.fresh(now) and not stopped:
            self._command = Move(self.step, move_between(seen.cell, seen.entering) or WAIT, seen.entering)
        origin, target = claims.origin, claims.target
        if origin is None or target is None or claims.entering:
            return
        if not stopped and claims.start(self._claim_time(now)):
            self._command = Move(self._claim_step, move_between(origin, target) or WAIT, target)
            self._moved_step, self._obstacle = self.step, ""
            self.counters["moves"] += 1
            return
        obstacle = self._lasting_obstacle(target, now)
        if stopped or obstacle:
            assert self._turn is not None
            self._obstacle = obstacle
            claims.withdraw()
            if self._opening:
                self._turn.phase = STAYING
            else:
                self._rest_until = now + self._timing.fastest_move / 2
                self._begin(self.step + 1, origin, seen, now)
        else:
            self.wake_at = min(self.wake_at, now + self._timing.repeat)

    def _lasting_obstacle(self, target: Cell, now: float) -> str:
        """Why the claim should be given up, if it should."""
        claims = self._claims
        if claims.scanned(target) == WALL:
            return f"an obstacle is at {format_cell(target)}"
        for peer in self.link.peers.values():
            frame = peer.frame
            if frame.cell == target and (frame.step > self._claim_step or frame.phase == STAYING):
                return f"robot {frame.sender} is at {format_cell(target)}"
        cells = [target] * (claims.scanned(target) != FREE)
        cells += [beside(target, side) for side in claims.ungranted(self._claim_time(now))]
        if self._detour.silent.isdisjoint(cells) and now < self._claimed_at + self._timing.patience:
            return ""
        self.counters["timeouts"] += 1
        if not cells:
            return "the pose or the scan is out of date"
        return f"{format_cell(cells[0])} is not seen to be empty, and no robot there gives way"

    def _blocked_by_neighbours(self, turn: Turn) -> str:
        near = sorted(peer.frame.sender for peer in self._peers_within(turn.cell, 2))
        return (
            f"robots {', '.join(map(str, near))} are in the way" if near else "there is no route to the goal"
        )

    # Frames

    def _speak(self, turn: Turn, seen: Observation, now: float) -> bytes | None:
        claims, link, time = self._claims, self.link, self._claim_time(now)
        grants: list[Grant] = []
        if self._requests:
            grants = [grant for request in self._requests.values() if (grant := claims.answer(request, time))]
            self._requests.clear()
        sides = self._sides_to_ask(now)
        due = link.unsent or grants or now >= link.next_repeat()
        due = due or (sides and (now == self._claimed_at or self._past(link.sent_at + self._timing.repeat)))
        if not due and ((turn.phase, turn.links) == self._announced or not self._peers_within(turn.cell, 2)):
            return None
        self._announced = (turn.phase, turn.links)
        if sides:
            self._past(now + self._timing.repeat)
        frame = Frame(
            *(
                self.id,
                self.boot,
                link.serial,
                turn.step,
                turn.cell,
                move_between(turn.cell, seen.cell) or WAIT,
            ),
            *(turn.phase, turn.move, turn.priority, turn.links, link.missed(now), turn.round + 1),
            link.take_records(now),
            claims.request(link.serial, sides, time) if sides else None,
            tuple(grants[:MAX_GRANTS]),
        )
        return link.send(frame, now)

    def _sides_to_ask(self, now: float) -> tuple[int, ...]:
        """Grants lapse, so they are asked for shortly before they can be used, and renewed in time."""
        claims, timing = self._claims, self._timing
        if claims.target is None:
            return ()
        if self._opening:
            return claims.ungranted(self._opening.time)
        if claims.entering and not self._past(
            claims.started_at + timing.fastest_move - 0.8 * timing.grant_life
        ):
            return ()
        return tuple({*claims.ungranted(now), *claims.ungranted(now + timing.grant_life / 2)})

    def _peers_within(self, cell: Cell, moves: int) -> list[Peer]:
        return [
            peer
            for peer in self.link.peers.values()
            if abs(peer.frame.cell[0] - cell[0]) + abs(peer.frame.cell[1] - cell[1]) <= moves
        ]

    def _claim_time(self, now: float) -> float:
        return self._opening.time if self._opening else now

    def _past(self, deadline: float) -> bool:
        """Whether a deadline has passed. If not, the robot wakes for it."""
        if self._now < deadline:
            self.wake_at = min(self.wake_at, deadline)
        return self._now >= deadline
