"""How crowded a robot takes the floor to be, and so how firmly it follows the guidance graph.

It averages what it hears over time, and with its neighbours' averages, so that robots agree and one
meeting changes no route. A robot that meets few others takes its shortest way.
"""

import numpy as np

from gnn_planner.compilation.cache import cached_njit
from gnn_planner.planner.guidance import CROWDS
from gnn_planner.planner.inbox import Inbox
from gnn_planner.planner.terrain import SENSED_WALL, is_passable
from gnn_planner.world.grid import Cells

FULL = 255  # the beacon's `crowd`, with a traveller on every cell
CROWDING = np.dtype([("estimate", "<f8"), ("steps", "<i8"), ("level", "<i8")])  # level 0 is no guidance

_REACH = 4  # cells; travellers are counted in a square
_SEEN_WEIGHT, _TOLD_WEIGHT = 0.1, 0.5  # in the estimate, each step
_HYSTERESIS = 1.3  # a level is kept until the crowd is this many times too thin for it
_CROWDS = np.array(CROWDS)


@cached_njit
def judge_crowds(
    crowding: np.ndarray, terrain: np.ndarray, cells: Cells, beacons: np.ndarray, inbox: Inbox
) -> np.ndarray:
    """Returns the robots whose level has changed."""
    _, heard_cells, heard, links = inbox
    changed = np.zeros(len(cells), np.bool_)
    for robot in range(len(cells)):
        state, own, row, col = crowding[robot], beacons[robot], cells[robot, 0], cells[robot, 1]
        travellers, told, voices = 0, 0, 0
        # One whose goal is shut or taken stops some steps short of it, so it must count in plain steps.
        stops_short = not is_passable(terrain[robot], own.goal[0], own.goal[1])
        for sender in links[robot]:
            if sender < 0:
                break
            other = heard[sender]
            near = max(abs(heard_cells[sender, 0] - row), abs(heard_cells[sender, 1] - col)) <= _REACH
            travellers += near and other.to_go > 0
            told, voices = told + other.crowd, voices + 1
            stops_short |= other.holds_goal and other.goal[0] == own.goal[0] and other.goal[1] == own.goal[1]
        seen = travellers / _count_floor(terrain[robot], row, col) if travellers else 0.0
        if state.steps and voices:
            state.estimate += _TOLD_WEIGHT * (told / (FULL * voices) - state.estimate)
        state.steps += 1
        state.estimate += max(_SEEN_WEIGHT, 1 / state.steps) * (seen - state.estimate)
        level = 0 if stops_short else _level_for(state.estimate, state.level)
        changed[robot], state.level = level != state.level, level
    return np.flatnonzero(changed)


@cached_njit(inline="always")
def _count_floor(terrain: np.ndarray, row: int, col: int) -> int:
    floor = 0
    for r in range(max(row - _REACH, 0), min(row + _REACH + 1, terrain.shape[0])):
        for c in range(max(col - _REACH, 0), min(col + _REACH + 1, terrain.shape[1])):
            floor += terrain[r, c] < SENSED_WALL
    return max(floor, 1)


@cached_njit
def _level_for(crowd: float, level: int) -> int:
    while level < len(_CROWDS) and crowd > _CROWDS[level]:
        level += 1
    while level and crowd * _HYSTERESIS < _CROWDS[level - 1]:
        level -= 1
    return level
