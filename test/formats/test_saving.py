import os
import subprocess
import sys

import pytest

from gnn_planner.errors import InputError
from gnn_planner.formats.text import write_text


def test_a_link_is_written_through_and_the_permissions_stay(tmp_path):
    (tmp_path / "file").write_text("earlier")
    (tmp_path / "file").chmod(0o640)
    (tmp_path / "link").symlink_to("file")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "file").read_text() == "new"
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o640
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "link"]


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_text(tmp_path / "new", "")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text(tmp_path / "pipe", "new")
        assert reader.read() == "new" and (tmp_path / "pipe").is_fifo()


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write_text(tmp_path, "new")


def test_yaml_is_read_without_the_slow_libraries():
    code = "import sys; from gnn_planner.formats import plain_yaml, text; "
    code += "sys.exit(bool({'numba', 'cattrs', 'cv2', 'PIL'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)
