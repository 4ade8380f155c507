"""The trainer as real processes: killed, and under torchrun."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from gnn_planner.learning.episodes import load_episodes
from gnn_planner.planner.manifest import Manifest

pytestmark = pytest.mark.slow
PATIENCE = 600  # seconds; the first run compiles kernels


@contextmanager
def started(*arguments):
    """Python in a session of its own, so that everything it starts can be found."""
    environment = {
        **os.environ,
        "GLOO_SOCKET_IFNAME": "lo",
        "CUDA_VISIBLE_DEVICES": "",
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


def living_in_session(leader):
    count = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, session, *_ = stat.read_text().rpartition(")")[2].split()
            count += state != "Z" and int(session) == leader.pid
    return count


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_run_resumes_to_the_same_weights(recipe_file, run_train, tmp_path):
    recipe = recipe_file(rounds=3, samples=1000, relabel={"rollouts": 3}, bad_radio=0.5)
    out = tmp_path / "killed"
    with started("-m", "gnn_planner", "train", recipe, "--out", out, "--jobs", 1) as trainer:
        wait_until(lambda: (out / "training/checkpoint.npz").exists() or trainer.poll() is not None)
        trainer.kill()
        assert trainer.wait() == -signal.SIGKILL
    assert not (out / "manifest.json").exists()
    assert "Resuming after" in run_train(recipe, out).output
    run_train(recipe, tmp_path / "whole")
    assert Manifest.read(out).digest == Manifest.read(tmp_path / "whole").digest


def test_workers_do_not_outlive_a_killed_trainer(recipe_file, tmp_path):
    recipe, out = recipe_file(cases=100_000), tmp_path / "out"
    with started("-m", "gnn_planner", "train", recipe, "--out", out, "--jobs", 2) as trainer:
        wait_until(lambda: any(out.glob("training/round1-labels-*.npz")) or trainer.poll() is not None)
        assert living_in_session(trainer) >= 3
        trainer.kill()
        wait_until(lambda: not living_in_session(trainer))


def test_two_processes_under_torchrun_share_the_work(recipe_file, run_train, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # Each process is `train`, and then saves the weights that it ended with.
    script = tmp_path / "train_and_tell.py"
    script.write_text(
        "import os, sys, numpy, torch\n"
        "from gnn_planner.cli.main import main\n"
        "from torch.optim.optimizer import register_optimizer_step_post_hook as after_step\n"
        "seen = {}\n"
        "after_step(lambda optimiser, *_: seen.update(enumerate(optimiser.param_groups[0]['params'])))\n"
        "main(sys.argv[1:], standalone_mode=False)\n"
        "weights = torch.cat([tensor.detach().flatten() for tensor in seen.values()])\n"
        "numpy.save(__file__ + os.environ['RANK'], weights.numpy())\n"
    )
    recipe, out = recipe_file(rounds=2, cases=101, relabel={"rollouts": 2}), tmp_path / "out"
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    with started(
        *torchrun, f"--master-port={port}", script, "train", recipe, "--out", out, "--jobs", 1
    ) as run:
        assert run.wait(PATIENCE) == 0
    np.testing.assert_array_equal(np.load(f"{script}0.npy"), np.load(f"{script}1.npy"))
    assert len(load_episodes(out / "training/round2-labels-001.npz")) == 1
    assert Manifest.read(out).recipe["rounds"] == 2
    (out / "manifest.json").unlink()
    assert "the number of processes" in run_train(recipe, out).output
