"""A policy as ONNX stages, cut where the radio is.

`encode` takes `observation`; each hop takes `state`, `messages` and `offsets`. A stage gives a new state and
the message to broadcast, but the last gives the five moves' scores.
"""

from pathlib import Path

import numpy as np
import onnxruntime

from gnn_planner.errors import InputError
from gnn_planner.planner import paper_view, route_view
from gnn_planner.planner.manifest import Manifest, digest_of
from gnn_planner.resources import share_path

GREEDY = "greedy"
OUTPUTS, LAST_OUTPUTS = ["next_state", "message"], ["scores"]
MAX_STAGE_BYTES = 2**28
_CHUNK = 256  # rows a run, to stay in cache


class Model:
    def __init__(self, manifest: Manifest, stages: list[bytes]) -> None:
        self.manifest = manifest
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._sessions = [
            onnxruntime.InferenceSession(stage, options, providers=["CPUExecutionProvider"])
            for stage in stages
        ]

    @staticmethod
    def load(name_or_folder: str | Path) -> "Model":
        if name_or_folder == GREEDY:
            return _Greedy()
        folder = find_model(name_or_folder)
        manifest = Manifest.read(folder)
        stages = [_read_stage(folder / name) for name in manifest.stage_files]
        if digest_of(stages) != manifest.digest:
            raise InputError(
                folder, "the model is damaged: its ONNX files do not match the manifest's digest"
            )
        try:
            model = Model(manifest, stages)
            model._try_out()
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(folder, f"the model is damaged: its stages do not run ({error})") from error
        return model

    def encode(self, observations: np.ndarray) -> list[np.ndarray]:
        return self._run(0, {"observation": observations})

    def hop(self, hop: int, state: np.ndarray, messages: np.ndarray, offsets: np.ndarray) -> list[np.ndarray]:
        return self._run(hop + 1, {"state": state, "messages": messages, "offsets": offsets})

    def _run(self, stage: int, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        session, rows = self._sessions[stage], len(next(iter(inputs.values())))
        names = LAST_OUTPUTS if stage == self.manifest.hops else OUTPUTS
        if rows <= _CHUNK:
            return session.run(names, inputs)
        chunks = [
            session.run(names, {name: x[first : first + _CHUNK] for name, x in inputs.items()})
            for first in range(0, rows, _CHUNK)
        ]
        return [np.concatenate(parts) for parts in zip(*chunks, strict=True)]

    def _try_out(self) -> None:
        manifest = self.manifest
        outputs = self.encode(np.zeros((1, observation_size(manifest.observation, manifest.fov)), np.int8))
        for hop in range(manifest.hops):
            state, message = outputs
            slots = np.zeros((1, manifest.neighbours), np.int32)
            outputs = self.hop(hop, state, message.reshape(1, manifest.message_bytes)[slots], slots)
        (scores,) = outputs
        scores.reshape(1, 5)


class _Greedy(Model):
    """No network: scores are the gain in cost-to-go, and noise breaks ties."""

    def __init__(self) -> None:
        self.manifest = Manifest(
            observation="routes",
            fov=9,
            r_comm=5.0,
            taps=1,
            hops=0,
            message_bytes=0,
            neighbours=1,
            temperature=0.1,
            digest=digest_of([]),
        )

    def encode(self, observations: np.ndarray) -> list[np.ndarray]:
        gains = observations[:, route_view.GAIN - route_view.FACTS :: route_view.FACTS_PER_MOVE]
        return [gains[:, :5].astype(np.float32)]


def observation_size(kind: str, fov: int) -> int:
    return paper_view.observation_size(fov) if kind == "paper" else route_view.observation_size(fov)


def model_beside(name: str, folder: Path) -> str:
    """A model as a file in `folder` names it. As with `--model`, a shipped model's name wins."""
    shipped = name == GREEDY or name in (model.name for model in share_path("models").iterdir())
    return name if shipped else str(folder.absolute() / name)


def find_model(name_or_folder: str | Path) -> Path:
    """A shipped model's name wins; write ./NAME for a folder of that name."""
    shipped = {folder.name: folder for folder in share_path("models").iterdir() if folder.is_dir()}
    folder = shipped.get(str(name_or_folder), Path(name_or_folder))
    if not folder.is_dir():
        names = ", ".join(sorted([*shipped, GREEDY]))
        raise InputError(name_or_folder, f"no such model folder; the shipped models are {names}")
    return folder


def _read_stage(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_STAGE_BYTES:
            raise InputError(path, f"the file is larger than the limit of {MAX_STAGE_BYTES // 2**20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, f"the model is damaged: {error.strerror}") from error
