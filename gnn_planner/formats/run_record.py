"""Run records: one JSON line a run, with all that a replay needs. Cells are [x, y]; x is the column."""

import base64
import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from gnn_planner.world.grid import Blocked, Cell, Paths
from gnn_planner.world.scenario import Scenario

FORMAT_VERSION = 1


class GoalChange(NamedTuple):
    step: int  # the move from `paths[step]` is the first one made for the new goal
    robot: int
    goal: Cell


def format_run_record(
    scenario: Scenario | str,
    paths: Paths,
    *,
    source: str = "",
    settings: Any = None,
    digest: str = "",
    lockstep: bool = False,
    goal_changes: Iterable[tuple[int, int, Cell]] = (),
) -> str:
    """The scenario holds the first goals. Its name alone makes a bare record, which needs that file.

    `source` says in a few words what made the paths. `settings` are the robots' `Settings` and `digest` their
    model's. `lockstep` means that they took common steps, heard every frame and had no UAV.
    """
    record: dict[str, Any] = {"version": FORMAT_VERSION}
    if isinstance(scenario, str):
        record["scenario"] = scenario
    else:
        record["scenario"], record["map"] = scenario.name, _pack_map(scenario.blocked)
        record["goals"] = scenario.goals[:, ::-1].tolist()
    changes = [[int(n) for n in (step, robot, goal[1], goal[0])] for step, robot, goal in goal_changes]
    optional = {
        "source": source,
        "settings": settings and asdict(settings),
        "digest": digest,
        "lockstep": bool(lockstep),
        "goal_changes": changes,
    }
    record |= {key: value for key, value in optional.items() if value}
    record["paths"] = paths.transpose(1, 0, 2)[..., ::-1].tolist()
    return json.dumps(record, separators=(",", ":")) + "\n"


def _pack_map(blocked: Blocked) -> dict[str, Any]:
    walls = base64.b64encode(zlib.compress(np.packbits(blocked).tobytes())).decode()
    return {"width": blocked.shape[1], "height": blocked.shape[0], "walls": walls}
