"""Every robot's view and scores at every step, in chunks that the page inflates only when it needs one."""

import base64
import itertools
import zlib
from typing import Any

import numpy as np

from gnn_planner.cli.outputs import show_progress
from gnn_planner.errors import InputError
from gnn_planner.formats.runs import RecordedRun
from gnn_planner.planner.model import Model, observation_size
from gnn_planner.planner.settings import Settings
from gnn_planner.planner.view_layers import split_layers
from gnn_planner.simulation.batch.retrace import retrace
from gnn_planner.world.grid import MOVES

MAX_VIEWS = 2_000_000  # steps times robots
CHUNK_STEPS, CHUNK_ROBOTS = 64, 16
_SCORE_UNIT = 0.01
_HEADER = [("awake", "i1"), ("planned", "i1"), ("move", "i1"), ("scores", "<i2", (5,))]


def pack(array: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(array.tobytes())).decode()


def pack_views(run: RecordedRun, model: Model, settings: Settings) -> dict[str, Any]:
    """`chunks[step // CHUNK_STEPS][robot // CHUNK_ROBOTS]` holds samples by robot, then by step.

    `departsAt` is the first step at which the planner would not make the recorded moves, or None.
    """
    steps, robots = len(run.paths) - 1, run.scenario.robots
    if steps * robots > MAX_VIEWS:
        cause = f"steps times robots is past the limit of {MAX_VIEWS:,} for views; give --no-views"
        raise InputError(run.scenario.name, cause)
    kind, fov = model.manifest.observation, model.manifest.fov
    layers = split_layers(kind, fov, np.zeros((1, observation_size(kind, fov)), np.int8))
    side = next(iter(layers.values())).shape[1]
    sample = np.dtype(_HEADER + [(name, "i1", (side, side)) for name in layers])

    decisions = iter(show_progress(retrace(run, model, settings), "recomputing views", steps))
    chunks, departs_at = [], None
    for first in range(0, steps, CHUNK_STEPS):
        samples = np.zeros((robots, min(CHUNK_STEPS, steps - first)), sample)
        for step, (scoring, planned, moves) in enumerate(itertools.islice(decisions, CHUNK_STEPS), first):
            now, awake = samples[:, step - first], scoring.awake
            now["awake"][awake], now["planned"], now["move"] = True, planned, moves
            now["scores"][awake] = (np.nan_to_num(scoring.scores).clip(-300, 300) / _SCORE_UNIT).round()
            for name, layer in split_layers(kind, fov, scoring.observations).items():
                now[name][awake] = layer
            if departs_at is None and (run.paths[step] + MOVES[moves] != run.paths[step + 1]).any():
                departs_at = step
        chunks.append([pack(samples[at : at + CHUNK_ROBOTS]) for at in range(0, robots, CHUNK_ROBOTS)])
    next(decisions, None)  # closes the progress bar
    return {
        "fov": fov,
        "side": side,
        "rComm": settings.radio_range(model.manifest),
        "layers": list(layers),
        "scoreUnit": _SCORE_UNIT,
        "departsAt": departs_at,
        "chunkSteps": CHUNK_STEPS,
        "chunkRobots": CHUNK_ROBOTS,
        "chunks": chunks,
    }
