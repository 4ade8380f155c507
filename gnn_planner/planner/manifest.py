"""A model folder's `manifest.json`: what a robot must know to run the ONNX stages beside it."""

import hashlib
import json
from dataclasses import asdict, field
from pathlib import Path
from typing import Annotated, Any

from gnn_planner.errors import InputError
from gnn_planner.formats.text import read_text
from gnn_planner.schema import keys_of, parse, schema
from gnn_planner.value_rules import expect, one_of, whole, within

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"
MAX_R_COMM, MAX_MESSAGE_BYTES = 32, 256
Fov = Annotated[int, expect("odd, and from 5 to 21", lambda cells: cells in range(5, 22, 2))]  # a side
# Robots that can contest a cell must hear each other.
RadioRange = Annotated[float, within(2, MAX_R_COMM, "cells")]
Taps = Annotated[int, whole(1, 8)]  # K
Neighbours = Annotated[int, whole(1, 80)]  # the nearest this many take part in a hop
Temperature = Annotated[float, within(0, 100)]  # of the noise added to scores; 0 ranks by score alone


@schema
class Manifest:
    observation: Annotated[str, one_of("routes", "paper")]
    fov: Fov
    r_comm: RadioRange
    taps: Taps
    hops: Annotated[int, whole(0, 16)]  # feature exchanges a step: K - 1 for each graph layer
    message_bytes: Annotated[int, whole(0, MAX_MESSAGE_BYTES)]
    neighbours: Neighbours
    temperature: Temperature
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
        given = {key: content.get(key) for key in keys_of(cls)}
        try:
            manifest = parse(cls, given)
            for key, value in given.items():
                if getattr(manifest, key) != value:  # a program writes it, so nothing is typed loosely
                    raise InputError(key, "it has the wrong type")
        except InputError as error:
            raise InputError(
                path, f"the model is damaged: {error.source} is missing or out of range"
            ) from error
        return manifest


def digest_of(stages: list[bytes]) -> str:
    return hashlib.sha256(b"".join(stages)).hexdigest()
