"""A model folder's `manifest.json`: what a robot must know to run the ONNX stages beside it."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from gnn_planner.errors import InputError
from gnn_planner.formats.text import read_text

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"
OBSERVATIONS = ("routes", "paper")
LIMITS = {
    "fov": (5, 21),
    "r_comm": (2, 32),  # robots that can contest a cell must hear each other
    "taps": (1, 8),
    "hops": (0, 16),
    "message_bytes": (0, 256),
    "neighbours": (1, 80),
    "temperature": (0, 100),
}


@dataclass(frozen=True, kw_only=True)
class Manifest:
    observation: str
    fov: int  # cells a side
    r_comm: float  # cells
    taps: int  # K
    hops: int  # feature exchanges a step: K - 1 for each graph layer
    message_bytes: int
    neighbours: int  # the nearest this many take part in a hop
    temperature: float  # of the noise added to scores; 0 ranks by score alone
    digest: str = ""  # SHA-256 of the stages
    recipe: dict[str, Any] = field(default_factory=dict)

    @property
    def stage_files(self) -> list[str]:
        return ["encode.onnx", *(f"hop{hop + 1}.onnx" for hop in range(self.hops))]

    def write(self, folder: Path) -> None:
        content = json.dumps({"version": FORMAT_VERSION, **asdict(self)}, indent=2)
        (folder / FILE_NAME).write_text(content + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / FILE_NAME
        text = read_text(path)
        try:
            content = dict(json.loads(text))
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(path, f"the model is damaged: not a JSON object ({error})") from error
        if (version := content.get("version")) != FORMAT_VERSION:
            raise InputError(
                path, f"model format {version!r:.20} is not known; this release reads {FORMAT_VERSION}"
            )
        for entry in fields(cls):
            if not _is_valid(entry.name, entry.type, content.get(entry.name)):
                raise InputError(path, f"the model is damaged: {entry.name} is missing or out of range")
        return cls(**{entry.name: content[entry.name] for entry in fields(cls)})


def digest_of(stages: list[bytes]) -> str:
    return hashlib.sha256(b"".join(stages)).hexdigest()


def _is_valid(name: str, kind: object, value: Any) -> bool:
    if name in LIMITS:
        low, high = LIMITS[name]
        return type(value) in (int, kind) and low <= value <= high and (name != "fov" or value % 2 == 1)
    return value in OBSERVATIONS if name == "observation" else isinstance(value, str if kind is str else dict)
