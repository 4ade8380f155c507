"""Lays out neighbours' features for a graph hop."""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.inbox import Inbox
from gnn_planner.world.grid import Cells

OFFSET_REACH = 5  # cells; a neighbour further off along an axis is placed at this distance
_OFFSET_SIDE = 2 * OFFSET_REACH + 1
NOBODY = _OFFSET_SIDE**2  # the offset code of an empty slot


@cached_njit
def choose_senders(
    robots: np.ndarray, cells: Cells, speaking: np.ndarray, inbox: Inbox, slots: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows (-1 for none) and offset codes of the nearest speaking neighbours, (robots, slots)."""
    senders = np.full((len(robots), slots), -1, np.int32)
    offsets = np.full((len(robots), slots), NOBODY, np.int32)
    for index, robot in enumerate(robots):
        slot = 0
        for sender in inbox.links[robot]:
            if sender < 0 or slot == slots:
                break
            if speaking[sender]:
                d_row = max(-OFFSET_REACH, min(OFFSET_REACH, inbox.cells[sender, 0] - cells[robot, 0]))
                d_col = max(-OFFSET_REACH, min(OFFSET_REACH, inbox.cells[sender, 1] - cells[robot, 1]))
                senders[index, slot] = sender
                offsets[index, slot] = (d_row + OFFSET_REACH) * _OFFSET_SIDE + d_col + OFFSET_REACH
                slot += 1
    return senders, offsets


@cached_njit
def gather_messages(
    robots: np.ndarray, cells: Cells, inbox: Inbox, slots: int, first: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Bytes `first` to `first + width` of the records, as (robots, slots, width), and the offset codes.

    A sleeping robot's features are all zero, and it takes no slot.
    """
    features = inbox.records.view(np.int8)
    speaking = np.zeros(len(features), np.bool_)
    for sender in range(len(features)):
        for byte in range(first, first + width):
            if features[sender, byte]:
                speaking[sender] = True
                break
    senders, offsets = choose_senders(robots, cells, speaking, inbox, slots)
    messages = np.zeros((len(robots), slots, width), np.int8)
    for index in range(len(robots)):
        for slot in range(slots):
            sender = senders[index, slot]
            if sender >= 0:
                source, target = features[sender, first : first + width], messages[index, slot]
                for byte in range(width):
                    target[byte] = source[byte]
    return messages, offsets
