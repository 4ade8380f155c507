"""A seeded radio with tile topics and the faults of a bad Wi-Fi."""

import random
from collections import defaultdict
from collections.abc import Iterator

from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.traffic.link import Tile


def draw_spell(faults: Faults, rng: random.Random) -> tuple[float, float]:
    """A start and an end, within the time for which faults last."""
    start = rng.uniform(0, faults.until)
    return start, min(start + rng.uniform(0, faults.outage), faults.until)


class FaultyRadio:
    def __init__(self, robots: int, faults: Faults, rng: random.Random) -> None:
        self.bytes_received = 0  # every packet delivered on a subscribed topic, in range or not
        self._faults, self._rng = faults, rng
        self._listeners: defaultdict[Tile, set[int]] = defaultdict(set)
        self._tiles: list[frozenset[Tile]] = [frozenset()] * robots
        everyone = range(robots)
        self._deaf_to = [
            {listener for listener in everyone if rng.random() < faults.one_way} if faults.one_way else set()
            for _ in everyone
        ]
        self._bursts = [(*draw_spell(faults, rng), rng.randrange(robots)) for _ in range(faults.bursts)]
        self._partitions = [
            (*draw_spell(faults, rng), set(rng.sample(everyone, robots // 2)))
            for _ in range(faults.partitions)
        ]

    def subscribe(self, robot: int, tiles: frozenset[Tile]) -> None:
        if tiles is not self._tiles[robot]:
            for tile in self._tiles[robot] - tiles:
                self._listeners[tile].discard(robot)
            for tile in tiles:
                self._listeners[tile].add(robot)
            self._tiles[robot] = tiles

    def deliveries(self, sender: int, tile: Tile, size: int, now: float) -> Iterator[tuple[float, int]]:
        """When, and to whom, a packet arrives."""
        faults, draw = self._faults, self._rng.random
        listeners = self._listeners[tile] - {sender}
        if now >= faults.until:
            self.bytes_received += size * len(listeners)
            yield from ((now, listener) for listener in listeners)
            return
        listeners -= self._deaf_to[sender]
        listeners.difference_update(robot for start, end, robot in self._bursts if start <= now < end)
        for start, end, half in self._partitions:
            if start <= now < end:
                listeners = listeners & half if sender in half else listeners - half
        for listener in listeners:
            if draw() >= faults.loss:
                for _ in range(1 + (draw() < faults.duplication)):
                    self.bytes_received += size
                    longest = faults.delay + (faults.outage if draw() < faults.stragglers else 0)
                    yield now + longest * draw(), listener
