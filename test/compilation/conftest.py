import os
import shutil
import subprocess

import pytest

_REMOUNT = """
while [ "$1" != -- ]; do
    mount --rbind "$1" "$1" && mount -o remount,bind,ro "$1" || exit
    shift
done
shift
exec "$@"
"""


@pytest.fixture(scope="session")
def read_only(tmp_path_factory):
    """Gives the words that run a command with some folders mounted read-only, which binds root too."""

    def prefix(*folders):
        as_root = ["--map-root-user"] if os.geteuid() else []
        return ["unshare", *as_root, "--mount", "sh", "-c", _REMOUNT, "sh", *map(str, folders), "--"]

    trial = [*prefix(tmp_path_factory.mktemp("mount")), "true"]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True, check=False).returncode:
        pytest.skip("needs a mount namespace")
    return prefix


@pytest.fixture
def new_user(tmp_path):
    """An environment with an empty home and temporary folder, and no cache named."""
    folders = {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "tmp"}
    for folder in folders.values():
        folder.mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG", "MPL"))}
    return kept | {name: str(folder) for name, folder in folders.items()}
