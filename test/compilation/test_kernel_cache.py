"""Each test runs a copy of the package, to which it adds one small kernel that calls another file's."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import gnn_planner

pytestmark = pytest.mark.slow
PACKAGE = Path(gnn_planner.__file__).parent
CALLER = """
from gnn_planner.callee import answer
from gnn_planner.search.kernels import kernel

@kernel
def ask(offset):
    return answer() + offset
"""
CALLEE = """
from gnn_planner.search.kernels import subkernel

@subkernel
def answer():
    return {}
"""
ASK = """
import json
from gnn_planner.caller import ask
{before}
print(json.dumps([ask({offset}), bool(ask.stats.cache_misses)]))
"""


class Result(NamedTuple):
    answer: float
    compiled: bool


class Install:
    def __init__(self, site, environment):
        self.site, self.package = site, site / "gnn_planner"
        self.environment = environment | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": str(site)}
        shutil.copytree(PACKAGE, self.package, ignore=shutil.ignore_patterns("__pycache__"))
        (self.package / "caller.py").write_text(CALLER)
        self.set_answer(1)

    def set_answer(self, digit):
        """Leaves the file's size and time as they were."""
        (self.package / "callee.py").write_text(CALLEE.format(digit))
        os.utime(self.package / "callee.py", (1e9, 1e9))

    def start(self, prefix=(), before="", offset=0):
        command = [*prefix, sys.executable, "-c", ASK.format(before=before, offset=offset)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.site, env=self.environment, **pipes)

    def ask(self, *arguments, **options):
        return finish(self.start(*arguments, **options))


def finish(process, warning=""):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    assert re.fullmatch(warning, err), err
    return Result(*json.loads(out))


def saved_kernels(folder):
    return list(folder.rglob("gnn_planner.caller.ask-*"))


@pytest.fixture
def install(tmp_path, new_user):
    return Install(tmp_path / "site", new_user)


@pytest.mark.parametrize("layout", ["copied", "linked folder", "linked files", "NUMBA_CACHE_DIR"])
def test_a_kernel_follows_a_change_in_another_file(install, tmp_path, layout):
    if layout == "linked folder":
        install.package.symlink_to(install.package.rename(tmp_path / "source"))
    elif layout == "linked files":
        shutil.copytree(
            install.package.rename(tmp_path / "source"), install.package, copy_function=os.symlink
        )
        (install.package / "deleted.py").symlink_to(tmp_path / "source" / "deleted.py")
    elif layout == "NUMBA_CACHE_DIR":
        install.environment["NUMBA_CACHE_DIR"] = str(tmp_path / "chosen")
    assert install.ask().answer == 1
    install.set_answer(2)
    assert install.ask().answer == 2
    assert len(saved_kernels(tmp_path / "chosen")) == (2 if layout == "NUMBA_CACHE_DIR" else 0)


def test_installing_the_same_source_again_compiles_nothing(install):
    assert install.ask() == Result(1, compiled=True)
    for file in install.package.rglob("*.py"):
        os.utime(file, (2e9, 2e9))
    assert install.ask() == Result(1, compiled=False)


def test_what_numba_cached_for_an_earlier_release_is_not_used(install):
    earlier = "import numba; ask = numba.njit(cache=True)(ask.py_func)"
    assert install.ask(before=earlier).answer == 1
    assert list(install.package.rglob("caller.ask-*.nbi"))
    install.set_answer(2)
    assert install.ask().answer == 2


def test_a_process_that_outlives_an_upgrade_saves_nothing(install):
    upgrade = f"import pathlib; pathlib.Path('gnn_planner/callee.py').write_text({CALLEE.format(2)!r})"
    assert install.ask(before=upgrade).answer == 1
    assert not saved_kernels(install.site)
    assert install.ask().answer == 2


def test_a_reloaded_module_runs_its_new_source(install):
    assert install.ask().answer == 1
    edit = f"""
import importlib, pathlib, gnn_planner.caller
pathlib.Path('gnn_planner/caller.py').write_text({CALLER.replace("+ offset", "+ offset + 5")!r})
ask = importlib.reload(gnn_planner.caller).ask
"""
    assert install.ask(before=edit).answer == 6


def test_two_installs_share_a_folder_and_each_keeps_its_own_kernels(tmp_path, new_user):
    environment = new_user | {"NUMBA_CACHE_DIR": str(tmp_path / "shared")}
    steady, edited = (Install(tmp_path / name, environment) for name in ("steady", "edited"))
    steady.ask()
    for digit in (1, 2, 3, 4):
        edited.set_answer(digit)
        assert edited.ask().answer == digit
    assert steady.ask() == Result(1, compiled=False)
    assert len(saved_kernels(tmp_path / "shared")) == 1 + 3


def test_first_starts_at_once_each_save_their_own_signature(install):
    offsets = (0, 0.5, 0, 0.5)
    processes = [install.start(offset=offset) for offset in offsets]
    assert [finish(process).answer for process in processes] == [1 + offset for offset in offsets]
    for offset in (0, 0.5):
        assert install.ask(offset=offset) == Result(1 + offset, compiled=False)


def test_a_damaged_file_is_replaced(install):
    install.ask()
    (file,) = saved_kernels(install.site)
    file.write_bytes(file.read_bytes()[:-100] + bytes(100))
    assert install.ask() == Result(1, compiled=True)
    assert install.ask() == Result(1, compiled=False)


def test_a_file_that_others_can_write_is_not_loaded(install):
    install.ask()
    (file,) = saved_kernels(install.site)
    file.chmod(0o666)
    assert install.ask() == Result(1, compiled=True)


def test_a_generous_umask_does_not_spoil_the_cache(install):
    assert install.ask(before="import os; os.umask(0)").compiled
    assert not install.ask().compiled


def test_a_users_own_kernel_keeps_numbas_cache(install):
    (install.site / "mine.py").write_text("import numba\n@numba.njit(cache=True)\ndef one(): return 1")
    install.ask(before="import mine; mine.one()")
    assert list((install.site / "__pycache__").glob("mine.one-*.nbi"))


def test_a_read_only_install_and_home_compile_once(install, read_only):
    locked = read_only(install.site, install.environment["HOME"])
    assert install.ask(locked) == Result(1, compiled=True)
    assert install.ask(locked) == Result(1, compiled=False)
    assert saved_kernels(Path(install.environment["TMPDIR"]))


def test_kernels_saved_before_everything_became_read_only_are_used(install, read_only, tmp_path):
    install.ask()
    assert install.ask(read_only(tmp_path, "/dev/shm")) == Result(1, compiled=False)


def test_with_nowhere_to_write_a_kernel_runs_and_says_so(install, read_only, tmp_path):
    process = install.start(read_only(tmp_path, "/dev/shm"))
    assert finish(process, warning=r"warning: .* set NUMBA_CACHE_DIR\n").answer == 1


def test_no_kernel_uses_numbas_own_cache():
    files = set(PACKAGE.rglob("*.py")) - {PACKAGE / "compilation" / "cache.py"}
    assert not [file.name for file in files if re.search(r"\bcache=True", file.read_text(encoding="utf-8"))]
