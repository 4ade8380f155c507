import os
import time

import pytest

from gnn_planner.compilation.folders import ABANDONED_AFTER, TEMPORARY_PREFIX, find_folders

NOBODY = 65534


@pytest.fixture(autouse=True)
def _as_new_user(new_user, monkeypatch):
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, new_user[name])


def open_to_all(folder):
    folder.chmod(0o777)


def open_to_group(folder):
    folder.chmod(0o775)


def give_away(folder):
    if os.geteuid():
        pytest.skip("needs root")
    os.chown(folder, NOBODY, NOBODY)


def replace_with_link(folder):
    folder.symlink_to(folder.rename(folder.with_name("elsewhere")))


SPOILERS = [open_to_all, open_to_group, give_away, replace_with_link]


@pytest.mark.parametrize("spoil", SPOILERS)
@pytest.mark.parametrize("level", [".", ".."])
def test_a_folder_that_another_user_could_write_is_passed_over(tmp_path, spoil, level):
    first = find_folders(tmp_path / "package", "install", "1").writable
    assert first.is_relative_to(tmp_path / "package")
    spoil((first / level).resolve())
    folders = find_folders(tmp_path / "package", "install", "1")
    assert folders.readable == [folders.writable]
    assert folders.writable.is_relative_to(tmp_path / "home" / ".cache")


@pytest.mark.parametrize("spoil", SPOILERS)
def test_processes_find_one_private_temporary_folder_beside_another_users(tmp_path, monkeypatch, spoil):
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    theirs = tmp_path / "tmp" / TEMPORARY_PREFIX
    theirs.mkdir()
    spoil(theirs)
    first, second = (find_folders(tmp_path / "package", "install", "1") for _ in range(2))
    assert first == second and first.readable == [first.writable]
    assert first.writable.is_relative_to(tmp_path / "tmp") and not list(theirs.iterdir())


def test_an_install_keeps_the_three_versions_that_it_used_last(tmp_path):
    for age, version in [(400, "1"), (300, "2"), (200, "3")]:
        os.utime(find_folders(tmp_path, "install", version).writable, (time.time() - age,) * 2)
    find_folders(tmp_path, "install", "1")
    root = find_folders(tmp_path, "install", "4").writable.parent
    assert sorted(folder.name for folder in root.iterdir()) == ["install-1", "install-3", "install-4"]


def test_another_installs_kernels_go_only_when_long_unused(tmp_path):
    idle, abandoned = (find_folders(tmp_path, name, "1").writable for name in ("idle", "abandoned"))
    os.utime(idle, (time.time() - 0.9 * ABANDONED_AFTER,) * 2)
    os.utime(abandoned, (time.time() - 1.1 * ABANDONED_AFTER,) * 2)
    find_folders(tmp_path, "current", "1")
    assert idle.exists() and not abandoned.exists()
