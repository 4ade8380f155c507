"""The fault simulator: each robot's own state machine, on a continuous-time floor and a faulty radio.

There is no world clock: every robot has its own. A run depends on nothing but its arguments.
"""

import heapq
import itertools
import math
import random
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnn_planner.errors import InputError
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.robot import Robot
from gnn_planner.robot.robot_status import Status
from gnn_planner.simulation.floor.bodies import Floor
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.simulation.floor.faulty_radio import FaultyRadio, draw_spell
from gnn_planner.traffic.packets import Packet
from gnn_planner.traffic.signals import Observation
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.grid import Paths, distances_to, label_regions
from gnn_planner.world.scenario import Scenario, largest_region
from gnn_planner.world.sensing import UNSEEN

_SCAN_PERIOD = 0.05  # seconds; a scan is computed only if a robot wakes to read it
_QUEUED_PACKETS = 32  # that a paused process finds when it wakes
_CLEARANCE = 3  # moves from any other robot, for one that is set down


@dataclass(frozen=True, eq=False)
class FaultRun:
    scenario: Scenario
    collisions: int  # in continuous time, with a moving robot in both cells
    home: NDArray[np.bool_]  # these three have one entry a robot
    dead: NDArray[np.bool_]
    cut_off: NDArray[np.bool_]  # alive, but with no route left round the dead
    seconds: float
    arrived_at: list[float]  # the second at which each robot last finished a move
    paths: Paths  # the moves as synchronous steps; a robot that was carried jumps in none of them
    counters: Counter[str]  # summed over the robots
    statuses: list[Status | None]  # at the end; None for a robot that is not running

    @property
    def solved(self) -> bool:
        """Every robot that could get home is home."""
        return bool((self.home | self.dead | self.cut_off).all())

    @property
    def moves(self) -> int:
        return int(np.diff(self.paths, axis=0).any(axis=-1).sum())


def run_with_faults(
    scenario: Scenario,
    model: Model,
    settings: Settings,
    faults: Faults,
    max_steps: int | None = None,
    watch: Callable[[int, int], None] | None = None,
) -> FaultRun:
    """Ends when it is solved, or after the time that `max_steps` of the slowest moves would take.

    `watch` is told each second's number, and how many robots are not home.
    """
    if not 0 <= faults.crashes <= scenario.robots:
        raise InputError(scenario.name, f"{faults.crashes} crashes, but only {scenario.robots} robots")
    limit = (max_steps or scenario.default_max_steps) * faults.slowest_move
    return _Episode(scenario, model, settings, faults).run(limit, watch)


class _Process:
    """One boot of a robot."""

    __slots__ = ("backlog", "offset", "polls_at", "rate", "robot", "scanned_at")

    def __init__(self, robot: Robot, offset: float, rate: float) -> None:
        self.robot, self.offset, self.rate = robot, offset, rate  # its clock reads offset + rate * time
        self.polls_at, self.scanned_at = math.inf, -math.inf
        self.backlog: deque[Packet] | None = None  # while it is paused


class _Episode:
    def __init__(self, scenario: Scenario, model: Model, settings: Settings, faults: Faults) -> None:
        self._scenario, self._model, self._settings, self._faults = scenario, model, settings, faults
        self._rng = rng = random.Random(faults.seed)
        self._noise = np.random.default_rng(faults.seed)
        self._timing = timing = Timing()
        robots = range(scenario.robots)
        # Half the robots are as fast as the limits allow, and half as slow to show, where safety is tightest.
        move_times = [max(1.0, rng.uniform(2 - faults.slowest_move, faults.slowest_move)) for _ in robots]
        show_times = [timing.show_time * min(rng.uniform(0, 2), 1) for _ in robots]
        self._floor = Floor(scenario.blocked, scenario.starts, move_times, show_times)
        self._radio = FaultyRadio(scenario.robots, faults, rng)
        self._goals = [(row, col) for row, col in scenario.goals.tolist()]
        self._processes: list[_Process | None] = [None] * scenario.robots
        self._events: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self._order = itertools.count()
        self._now = 0.0
        self._arrived_at = [0.0] * scenario.robots
        self._counters: Counter[str] = Counter()
        self._dead, self._cut_off, self._down = set[int](), set[int](), set[int]()
        self._away = {index for index in robots if self._floor.bodies[index].cell != self._goals[index]}
        self._moves_to_live = {
            index: rng.random()
            * distances_to(scenario.blocked, self._goals[index])[tuple(scenario.starts[index])]
            for index in rng.sample(robots, faults.crashes)
        }
        self._schedule_outages()

    def run(self, limit: float, watch: Callable[[int, int], None] | None) -> FaultRun:
        events, second = self._events, 0
        while (self._away or self._down) and events and events[0][0] <= limit:
            self._now, _, action, arguments = heapq.heappop(events)
            action(*arguments)
            if watch and self._now >= second + 1:
                second = int(self._now)
                watch(second, len(self._away))
        statuses = [process.robot.status if process else None for process in self._processes]
        for index in range(self._scenario.robots):
            self._kill(index)
        self._counters["bytes_received"] = self._radio.bytes_received
        robots = np.arange(self._scenario.robots)
        away, dead, cut_off = (
            np.isin(robots, list(group)) for group in (self._away, self._dead, self._cut_off)
        )
        home, floor = ~(away | dead | cut_off), self._floor
        return FaultRun(
            self._scenario,
            floor.collisions,
            home,
            dead,
            cut_off,
            self._now,
            self._arrived_at,
            floor.paths(),
            self._counters,
            statuses,
        )

    def _at(self, time: float, action: Callable[..., None], *arguments: Any) -> None:
        heapq.heappush(self._events, (time, next(self._order), action, arguments))

    # A running robot

    def _poll(self, index: int, process: _Process) -> None:
        now, robot = self._now, process.robot
        if process.polls_at != now or process is not self._processes[index] or process.backlog is not None:
            return
        local = (
            process.offset + process.rate * now + 1e-9
        )  # so that rounding cannot leave it short of wake_at
        if now - process.scanned_at >= _SCAN_PERIOD:
            self._sense(index, process, local)
        steps = robot.counters["steps"]
        data, tile, move = robot.poll(local)
        process.polls_at = math.inf
        self._radio.subscribe(index, robot.tiles)
        if index in self._away:
            self._counters["steps_under_way"] += robot.counters["steps"] - steps
            self._counters["bytes_under_way"] += len(data or b"")
        if move:
            self._drive(index, move.target)
        if data:
            packet = robot.link.codec.decode(data)  # once for all listeners, whose codecs are alike
            for time, listener in self._radio.deliveries(index, tile, len(data), now):
                if time == now:
                    self._deliver(listener, packet)
                else:
                    heapq.heappush(self._events, (time, next(self._order), self._deliver, (listener, packet)))
        self._wake(index, process, max(now, (robot.wake_at - process.offset) / process.rate))

    def _wake(self, index: int, process: _Process, time: float) -> None:
        if time < process.polls_at:
            process.polls_at = time
            self._at(time, self._poll, index, process)

    def _deliver(self, index: int, packet: Packet) -> None:
        process = self._processes[index]
        if process is None:
            return
        if process.backlog is not None:
            process.backlog.append(packet)
            return
        robot, wake_at = process.robot, process.robot.wake_at
        robot.hear(packet, process.offset + process.rate * self._now)
        if robot.wake_at < wake_at:
            self._wake(index, process, max(self._now, (robot.wake_at - process.offset) / process.rate))

    def _sense(self, index: int, process: _Process, local: float) -> None:
        faults, time = self._faults, self._now
        process.scanned_at, faulty = time, time < faults.until
        if faulty:
            time -= faults.scan_lag * self._rng.random()
        seen = self._floor.observe(index, time, process.robot.scan_reach, shadows=faults.shadows)
        if faulty and faults.blind_spots:
            seen.scan[self._noise.random(seen.scan.shape) < faults.blind_spots] = UNSEEN
        process.robot.observe(Observation(process.offset + process.rate * time, *seen[1:]), local)

    def _drive(self, index: int, target: tuple[int, int]) -> None:
        body = self._floor.bodies[index]
        if body.arrives_at < math.inf:
            return
        self._floor.command(index, target, self._now)
        if body.arrives_at == math.inf:
            return
        self._at(body.arrives_at, self._arrive, index)
        if index not in self._cut_off:
            self._away.add(index)
        if index in self._moves_to_live:
            if self._moves_to_live[index] < 1:
                self._at(self._now + self._moves_to_live.pop(index) * body.remaining, self._crash, index)
            else:
                self._moves_to_live[index] -= 1

    def _arrive(self, index: int) -> None:
        body = self._floor.bodies[index]
        if body.arrives_at != self._now:
            return
        self._floor.arrive(index, self._now)
        self._arrived_at[index] = self._now
        if body.cell == self._goals[index]:
            self._away.discard(index)
        if process := self._processes[index]:
            process.scanned_at = -math.inf
            self._wake(index, process, self._now)

    # Outages

    def _schedule_outages(self) -> None:
        faults, rng, robots = self._faults, self._rng, self._scenario.robots
        late = rng.sample(range(robots), min(faults.late_joins, robots))
        for index in range(robots):
            self._at(0.0, self._boot, index)
        for index in late:
            self._at(0.0, self._interrupt, index, "absence", draw_spell(faults, rng)[1])
        for kind, count in (
            ("pause", faults.pauses),
            ("restart", faults.restarts),
            ("absence", faults.absences),
        ):
            for _ in range(count):
                start, end = draw_spell(faults, rng)
                self._at(start, self._interrupt, rng.randrange(robots), kind, end)

    def _interrupt(self, index: int, kind: str, end: float) -> None:
        process = self._processes[index]
        if process is None or index in self._down:
            return
        self._down.add(index)
        self._counters[f"{kind}s"] += 1
        self._counters["outages_on_the_move"] += self._floor.bodies[index].entering is not None
        if self._rng.random() < 0.5:  # a base may stop at once, or finish the move it was given
            self._floor.halt(index, self._now)
        if kind == "pause":
            process.backlog = deque(maxlen=_QUEUED_PACKETS)
            self._at(end, self._resume, index, process)
            return
        self._kill(index)
        if kind == "absence":
            self._floor.lift(index, self._now)
        self._at(end, self._set_down if kind == "absence" else self._boot, index)

    def _resume(self, index: int, process: _Process) -> None:
        self._down.discard(index)
        backlog, process.backlog, process.polls_at = process.backlog, None, math.inf
        for packet in backlog or ():
            self._deliver(index, packet)
        self._wake(index, process, self._now)

    def _set_down(self, index: int) -> None:
        """Near where it was, but well clear of the others, none of which may be about to enter the cell."""
        cells = largest_region(self._scenario.blocked)
        for held in self._floor.held:
            cells = cells[abs(cells - held).sum(axis=1) >= _CLEARANCE]
        if not len(cells):
            self._at(self._now + 0.5, self._set_down, index)
            return
        row, col = cells[abs(cells - self._floor.bodies[index].cell).sum(axis=1).argmin()].tolist()
        self._floor.put_down(index, (row, col), self._now)
        (self._away.discard if (row, col) == self._goals[index] else self._away.add)(index)
        self._find_cut_off()
        self._boot(index)

    def _boot(self, index: int) -> None:
        self._down.discard(index)
        if index in self._dead:
            return
        rng, drift = self._rng, self._faults.clock_drift
        arguments = (self._model, self._settings, index, self._goals[index], self._scenario.blocked)
        robot = Robot(*arguments, timing=self._timing, boot=rng.getrandbits(32))
        self._processes[index] = process = _Process(
            robot, rng.uniform(0, 1e5), 1 + rng.uniform(-drift, drift)
        )
        self._wake(index, process, self._now)

    def _kill(self, index: int) -> None:
        if process := self._processes[index]:
            self._counters.update(process.robot.counters)
        self._processes[index] = None
        self._radio.subscribe(index, frozenset())

    def _crash(self, index: int) -> None:
        if index in self._down:
            self._moves_to_live[index] = self._rng.random()
            return
        self._kill(index)
        self._floor.halt(index, self._now)
        self._dead.add(index)
        self._away.discard(index)
        self._find_cut_off()

    def _find_cut_off(self) -> None:
        blocked, bodies = self._scenario.blocked.copy(), self._floor.bodies
        for index in self._dead:
            blocked[bodies[index].cell] = blocked[bodies[index].entering or bodies[index].cell] = True
        regions = label_regions(blocked)
        apart = {
            index for index, body in enumerate(bodies) if regions[body.cell] != regions[self._goals[index]]
        }
        self._cut_off = apart - self._dead
        self._away -= self._cut_off
