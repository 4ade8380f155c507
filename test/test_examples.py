import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from gnn_planner.resources import share_path

pytestmark = pytest.mark.slow
POGEMA = Path(sys.prefix, "pogema")  # `make test` installs it here, with the old NumPy that it needs


def test_the_shuttles_carry_on_after_the_door_shuts(capsys):
    runpy.run_path(str(share_path("examples", "own_loop.py")), run_name="__main__")
    before, after = map(json.loads, re.findall(r"\[.*\]", capsys.readouterr().out))
    assert all(0 < first < last - 1 for first, last in zip(before, after, strict=True))


@pytest.mark.skipif(not POGEMA.is_dir(), reason="needs pogema; see docs/api.md")
@pytest.mark.parametrize(
    ("options", "metric", "low", "high"),
    [
        (["--robots", "48"], "CSR", 1, 1),
        (["--seed", "1", "--steps", "15"], "ISR", 0.1, 0.9),
        (["--lifelong"], "avg_throughput", 1, 3),
    ],
    ids=["solved", "unsolved", "lifelong"],
)
def test_pogemas_metrics_agree_with_ours(options, metric, low, high):
    path = os.pathsep.join(filter(None, [str(POGEMA), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, share_path("examples", "drive_pogema.py"), *options]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}, timeout=600)
    metrics = json.loads(output)
    assert metrics["pogema"] == metrics["gnn_planner"]
    assert low <= metrics["pogema"][metric] <= high
