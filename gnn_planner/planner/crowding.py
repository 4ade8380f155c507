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

_FULL = 255  # the beacon's `crowd`, with a traveller on every cell
_REACH = 4  # cells; travellers are counted in a square
_LEVELS = np.array([0.0, *CROWDS])
P = np.array([0.1, 0.5, 1.0, 0.06, 1.3])

CROWDING = np.dtype([("estimate", "<f8"), ("steps", "<i8"), ("level", "<i8")])


@cached_njit
def judge_crowds(crowding, terrain, cells, beacons, inbox, P):
    _, heard_cells, heard, links = inbox
    changed = np.zeros(len(cells), np.bool_)
    for robot in range(len(cells)):
        state, own, row, col = crowding[robot], beacons[robot], cells[robot, 0], cells[robot, 1]
        travellers, told, voices = 0, 0, 0
        exact = not is_passable(terrain[robot], own.goal[0], own.goal[1])
        for sender in links[robot]:
            if sender < 0:
                break
            other = heard[sender]
            near = max(abs(heard_cells[sender, 0] - row), abs(heard_cells[sender, 1] - col)) <= _REACH
            travellers += near and other.to_go > 0
            told, voices = told + other.crowd, voices + 1
            exact |= other.holds_goal and other.goal[0] == own.goal[0] and other.goal[1] == own.goal[1]
        floor = 0
        if travellers:
            for r in range(max(row - _REACH, 0), min(row + _REACH + 1, terrain.shape[1])):
                for c in range(max(col - _REACH, 0), min(col + _REACH + 1, terrain.shape[2])):
                    floor += terrain[robot, r, c] < SENSED_WALL
        seen = P[2] * travellers / max(floor, 1)
        if state.steps and voices:
            state.estimate += P[1] * (told / (_FULL * voices) - state.estimate)
        state.steps += 1
        state.estimate += max(P[0], 1 / state.steps) * (seen - state.estimate)
        level = state.level
        while level < len(CROWDS) and state.estimate > max(_LEVELS[level + 1], P[3]):
            level += 1
        while level and state.estimate * P[4] < max(_LEVELS[level], P[3]):
            level -= 1
        level = 0 if exact else level
        changed[robot], state.level = level != state.level, level
    return np.flatnonzero(changed)
