"""Reading users' text and YAML files, within limits."""

from pathlib import Path
from typing import Any

import yaml

from gnn_planner.errors import InputError

MAX_FILE_BYTES = 16 * 2**20
MAX_YAML_BYTES = 2 * 2**20


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(path, f"the file is larger than the limit of {max_bytes // 2**20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except UnicodeDecodeError as error:
        raise InputError(path, "the file is not UTF-8 text") from error


class _PlainLoader(yaml.SafeLoader):
    """Refuses aliases, with which a small file can stand for a huge one."""

    def fetch_alias(self) -> None:
        raise yaml.MarkedYAMLError(problem="aliases (*name) are not supported", problem_mark=self.get_mark())


# libMultiRobotPlanning's converter writes cells with this tag.
_PlainLoader.add_constructor(
    "tag:yaml.org,2002:python/tuple", yaml.SafeLoader.yaml_constructors["tag:yaml.org,2002:seq"]
)


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_YAML_BYTES)
    try:
        content = yaml.load(text, _PlainLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}: " if mark else ""
        raise InputError(path, f"{where}not valid YAML: {getattr(error, 'problem', error)}") from error
    if not isinstance(content, dict):
        raise InputError(path, "expected YAML keys and values")
    return content
