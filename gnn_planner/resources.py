"""Finds the files that ship beside the code: models, config and launch."""

from pathlib import Path


def share_path(*parts: str) -> Path:
    """A shipped file or folder, such as `share_path("models", "default")`. It need not exist.

    A checkout or an editable install has them beside the package. colcon and pip put them in
    `share/gnn_planner` under the install prefix, which is always a folder above the package.
    """
    package = Path(__file__).resolve().parent
    for root in (package.parent, *(prefix / "share" / package.name for prefix in package.parents)):
        if (root / "package.xml").is_file():
            return root.joinpath(*parts)
    raise FileNotFoundError(f"{package} is installed without its share/{package.name} folder")
