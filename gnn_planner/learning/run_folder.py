"""`OUT/training`, where a run keeps its work."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from gnn_planner.errors import InputError
from gnn_planner.formats.saving import DRAFTS
from gnn_planner.formats.text import read_text, write_text, writing
from gnn_planner.learning.cluster import Cluster
from gnn_planner.learning.recipe import Recipe
from gnn_planner.planner import manifest
from gnn_planner.schema import parse


@contextmanager
def claim_folder(recipe: Recipe, inputs: dict[str, str], out: Path, cluster: Cluster) -> Iterator[Path]:
    """A new working folder, or one that the same recipe left unfinished. `inputs` are its files' digests."""
    work = out / "training"
    record = work / "recipe.json"
    with writing(out):
        if (out / manifest.FILE_NAME).exists():
            raise InputError(out, "this folder already holds a model, which is never overwritten")
        if not record.exists() and any(_is_foreign(path, work) for path in out.rglob("*")):
            raise InputError(out, "this folder holds other files; name a new or empty one")
        work.mkdir(parents=True, exist_ok=True)
        lock = (work / f"process{cluster.rank}.lock").open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(out, "another run is training in this folder") from error
        if record.exists():
            _check_same_run(record, recipe, inputs, cluster.size)
        cluster.wait_for_all()
        if cluster.leads:  # on resuming too, since the first release recorded no inputs
            content = {"processes": cluster.size, "inputs": inputs, **recipe.as_dict()}
            write_text(record, json.dumps(content, indent=2))
        yield work


def _is_foreign(path: Path, work: Path) -> bool:
    """Anything but what a run leaves before it records its recipe, and datasets copied in for reuse."""
    ours = ("process*.lock", "recipe.partial", DRAFTS, "*-[0-9][0-9][0-9].npz")
    return path != work and not (path.parent == work and any(map(path.match, ours)))


def _check_same_run(record: Path, recipe: Recipe, inputs: dict[str, str], processes: int) -> None:
    """Compares values, not text, so that a release with more recipe keys resumes an earlier one's run."""
    text = read_text(record)
    try:
        content = dict(json.loads(text))
        digests = dict(content.pop("inputs", {}))
    except (ValueError, TypeError) as error:
        raise InputError(record, "the file is damaged; name a new folder") from error
    changed = [] if content.pop("processes", None) == processes else ["the number of processes"]
    earlier = parse(Recipe, content, record)
    changed += [key.name for key in fields(Recipe) if getattr(earlier, key.name) != getattr(recipe, key.name)]
    changed += [name for name, digest in inputs.items() if digests.get(name, digest) != digest]
    if changed:
        cause = f"the unfinished run here differs in {', '.join(changed)}; match it, or name a new folder"
        raise InputError(record, cause)
