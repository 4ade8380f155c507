"""Who hears whom, and what they heard in one round."""

import functools
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.world.grid import Cell, Cells

Records: TypeAlias = NDArray[np.uint8]  # (robots, bytes): what each robot broadcasts in a round
Links: TypeAlias = NDArray[np.int32]  # (listeners, MAX_LINKS): sender rows, nearest first, then -1

MAX_LINKS = 80  # every cell within the usual range of 5


class Inbox(NamedTuple):
    """One row a sender. A listener may read only the rows that its links name."""

    ids: NDArray[np.int32]
    cells: Cells
    records: np.ndarray  # `Records`, until they are `read_as` structs
    links: Links

    def read_as(self, struct: np.dtype) -> "Inbox":
        return Inbox(self.ids, self.cells, np.frombuffer(self.records, struct), self.links)

    @classmethod
    def for_robot(
        cls, cell: Cell | Cells, r_comm: float, ids: np.ndarray, cells: np.ndarray, records: Records
    ) -> "Inbox":
        """What one robot heard, in any order. Senders beyond `r_comm` are not linked."""
        cells = np.ascontiguousarray(cells, np.int32).reshape(-1, 2)
        links = link_neighbours(np.array(cell, np.int32, ndmin=2), cells, r_comm)
        return cls(np.ascontiguousarray(ids, np.int32), cells, np.array(records, np.uint8, order="C"), links)


def link_neighbours(listeners: Cells, senders: Cells, r_comm: float) -> Links:
    """The order depends on relative position alone, so a robot and the batch evaluator agree on it."""
    return _link(listeners, senders, _offsets_within(r_comm), int(r_comm))


@functools.cache
def _offsets_within(r_comm: float) -> Cells:
    span = range(-int(r_comm), int(r_comm) + 1)
    by_distance = sorted((row * row + col * col, row, col) for row in span for col in span)
    return np.array([offset for squared, *offset in by_distance if 0 < squared <= r_comm**2], np.int32)


@cached_njit
def _link(listeners: Cells, senders: Cells, offsets: Cells, reach: int) -> Links:
    top, left = listeners[:, 0].min() - reach, listeners[:, 1].min() - reach
    height, width = listeners[:, 0].max() + reach + 1 - top, listeners[:, 1].max() + reach + 1 - left
    sender_at = np.full((height, width), -1, np.int32)
    for sender in range(len(senders)):
        row, col = senders[sender, 0] - top, senders[sender, 1] - left
        if 0 <= row < height and 0 <= col < width:
            sender_at[row, col] = sender
    links = np.full((len(listeners), MAX_LINKS), -1, np.int32)
    for listener in range(len(listeners)):
        row, col = listeners[listener, 0] - top, listeners[listener, 1] - left
        count = 0
        for offset in range(len(offsets)):
            sender = sender_at[row + offsets[offset, 0], col + offsets[offset, 1]]
            links[listener, count] = sender
            count += sender >= 0
            if count == MAX_LINKS:
                break
    return links
