"""The robots' onboard processes: each on its own clock, joined to its base, its sensors and the radio."""

import math
import random
from collections import Counter, deque
from collections.abc import Callable

from gnn_planner.driving.driver import CONTROL_PERIOD
from gnn_planner.driving.sweep import Sweep
from gnn_planner.driving.watchdog import SILENCE
from gnn_planner.robot.wheeled import WheeledRobot
from gnn_planner.simulation.floor.events import Events
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.simulation.floor.faulty_radio import FaultyRadio
from gnn_planner.simulation.floor.floor import Floor
from gnn_planner.simulation.floor.localiser import Localiser
from gnn_planner.traffic.packets import Packet
from gnn_planner.world.frame import Pose, wrap_angle
from gnn_planner.world.grid import Cell

_QUEUED_PACKETS = 32  # that a frozen process finds when it wakes
_ROUNDING = 1e-9  # seconds, so that a clock never reads just short of a deadline


class Process:
    """One boot of a robot."""

    def __init__(self, robot: WheeledRobot, localiser: Localiser | None, offset: float, rate: float) -> None:
        self.robot, self.localiser = robot, localiser
        self.offset, self.rate = offset, rate  # its clock reads offset + rate * time
        self.polls_at = math.inf
        self.backlog: deque[Packet] | None = None  # while it is frozen
        self._last_visit: object = None  # of its trail, that has been taken

    def clock(self, time: float) -> float:
        return self.offset + self.rate * time + _ROUNDING

    def take_passed_cells(self) -> list[Cell]:
        """Those that its trail has gained since the last call."""
        cells, trail = list[Cell](), self.robot.trail
        for visit in reversed(trail):
            if visit is self._last_visit:
                break
            cells.append(visit[1])
        if cells:
            self._last_visit = trail[-1]
        return cells[::-1]


class Processes:
    def __init__(
        self, floor: Floor, events: Events, faults: Faults, make_robot: Callable[[int, int], WheeledRobot]
    ) -> None:
        """`make_robot` takes a robot's number and its boot's."""
        self._floor, self._events, self._faults, self._make_robot = floor, events, faults, make_robot
        self._rng, robots = random.Random(f"processes {faults.seed}"), len(floor.commands)
        self.radio = FaultyRadio(robots, faults, self._rng)
        self.running: list[Process | None] = [None] * robots
        self.silent_odometry, self.silent_lidars = set[int](), set[int]()
        self.passages: list[tuple[int, Cell]] = []  # each robot and planned cell, in the order of passing
        self._steered_at = [-math.inf] * robots
        self._past_counts: Counter[str] = Counter()

    @property
    def counters(self) -> Counter[str]:
        """Summed over every boot of every robot."""
        total = self._past_counts + Counter(bytes_received=self.radio.bytes_received)
        for process in filter(None, self.running):
            total.update(process.robot.counters)
        return total

    def boot(self, index: int) -> None:
        rng, drift = self._rng, self._faults.clock_drift
        robot = self._make_robot(index, rng.getrandbits(32))
        localiser = Localiser(self._faults, rng) if self._floor.localised else None
        self.running[index] = Process(robot, localiser, rng.uniform(10, 1e5), 1 + rng.uniform(-drift, drift))

    def kill(self, index: int) -> None:
        if process := self.running[index]:
            self._past_counts.update(process.robot.counters)
        self.running[index] = None
        self.radio.subscribe(index, frozenset())

    def freeze(self, index: int) -> None:
        if (process := self.running[index]) and process.backlog is None:
            process.backlog = deque(maxlen=_QUEUED_PACKETS)

    def thaw(self, index: int) -> None:
        if (process := self.running[index]) and process.backlog is not None:
            backlog, process.backlog, process.polls_at = process.backlog, None, math.inf
            for packet in backlog:
                self._deliver(index, packet)
            self._wake(index, process)

    def control(self) -> None:
        """One turn of every robot's control loop, and of its watchdog."""
        floor, now = self._floor, self._events.now
        sweeps, odometry = floor.sweeps(), floor.motors.odometry.tolist()
        lag = self._faults.scan_lag if now < self._faults.until else 0.0
        for index, process in enumerate(self.running):
            if process is None or process.backlog is not None:
                if now - self._steered_at[index] >= SILENCE - _ROUNDING:
                    floor.commands[index] = 0
                continue
            robot, local = process.robot, process.clock(now)
            if index not in self.silent_odometry:
                x, y, yaw = odometry[index]
                pose = Pose(x, y, wrap_angle(yaw))
                if process.localiser and process.localiser.is_due(pose):
                    robot.fix(*process.localiser.fix(floor.pose(index), pose))
                robot.track(pose, local)
            if index in sweeps and index not in self.silent_lidars:
                if lag:
                    self._events.at(now + lag * self._rng.random(), self._sense, index, sweeps[index], now)
                else:
                    self._sense(index, sweeps[index], now)
            floor.commands[index], self._steered_at[index] = robot.steer(local), now
            self.passages += [(index, cell) for cell in process.take_passed_cells()]
            self._wake(index, process)

    def _sense(self, index: int, sweep: Sweep, ended: float) -> None:
        if (process := self.running[index]) and process.backlog is None:
            period = self._floor.lidars.ticks[index] * CONTROL_PERIOD
            process.robot.sense(sweep, process.clock(ended - period), period * process.rate)

    def _wake(self, index: int, process: Process) -> None:
        time = max(self._events.now, (process.robot.wake_at - process.offset) / process.rate)
        if time < process.polls_at:
            process.polls_at = time
            self._events.at(time, self._poll, index, process)

    def _poll(self, index: int, process: Process) -> None:
        now, robot = self._events.now, process.robot
        if process.polls_at != now or process is not self.running[index] or process.backlog is not None:
            return
        output = robot.poll(process.clock(now))
        process.polls_at = math.inf
        self.radio.subscribe(index, robot.tiles)
        if data := output.packet:
            packet = robot.link.codec.decode(data)  # once for all listeners, whose codecs are alike
            for time, listener in self.radio.deliveries(index, output.tile, len(data), now):
                if time == now:
                    self._deliver(listener, packet)
                else:
                    self._events.at(time, self._deliver, listener, packet)
        self._wake(index, process)

    def _deliver(self, index: int, packet: Packet) -> None:
        if (process := self.running[index]) is None:
            return
        if process.backlog is not None:
            process.backlog.append(packet)
            return
        process.robot.hear(packet, process.clock(self._events.now))
        self._wake(index, process)
