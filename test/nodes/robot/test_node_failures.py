"""The robot's real processes are frozen, killed and restarted under a base that keeps its last velocity."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from geometry_msgs.msg import Twist
from played_base import AREA, FRAME, START, drives, stops

from gnn_planner.world.frame import Pose

pytestmark = pytest.mark.slow
MOCAP = "pose_type: PoseStamped, pose_topic: mocap"
AMCL = "pose_type: PoseWithCovarianceStamped, pose_topic: amcl, odometry_topic: odom"


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def stands(base, seconds=7):
    """For longer than a new node waits before its first move."""
    where = base.pose
    base.run_for(seconds)
    return base.pose == where


def arrives(base, column):
    base.run(lambda: base.report and base.report.state == "arrived" and base.twist == Twist())
    return base.pose[:2] == pytest.approx(FRAME.centre((0, column))[:2], abs=0.06)


def test_ctrl_z_and_a_kill_of_the_whole_job_stop_the_base(base):
    base.start(MOCAP, node=False)
    swarm = [sys.executable, "-m", "gnn_planner", "swarm", "--backend", "hardware", "--fleet", base.file]
    base.children.append(job := subprocess.Popen(swarm, preexec_fn=os.setpgrp))
    try:
        for number in (signal.SIGTSTP, signal.SIGSTOP, signal.SIGKILL):
            assert drives(base)
            os.killpg(job.pid, number)
            assert stops(base)
            os.killpg(job.pid, signal.SIGCONT)
    finally:
        os.killpg(job.pid, signal.SIGKILL)
    base.run(lambda: not base.node.count_publishers(f"/{base.name}/one/cmd_vel") > 1)  # the watchdog has left


def test_the_node_stops_the_base_if_its_watchdog_fails_and_starts_another(base):
    base.start(MOCAP)
    assert drives(base)
    (watchdog,) = children_of(base.children[0].pid)
    os.kill(watchdog, signal.SIGSTOP)
    try:
        assert stops(base) and base.says("watchdog")
    finally:
        os.kill(watchdog, signal.SIGKILL)
    assert drives(base)
    (watchdog,) = children_of(base.children[0].pid)
    os.kill(watchdog, signal.SIGKILL)
    base.run(lambda: base.twist == Twist(), 2)
    assert drives(base)


def test_a_restarted_node_keeps_its_place_and_never_returns_to_a_goal_that_was_replaced(base):
    base.start()
    base.run(lambda: base.along > 1.0 and base.twist.linear.x > 0.15)
    base.restart_node()
    assert drives(base)  # to the file's goal, which it still had
    assert base.command("goal", "one", 4, 0, "--cell")[0] == 0
    assert arrives(base, 4)
    base.restart_node()
    assert base.says("idle: it has restarted since") and stands(base)
    assert base.report.position == pytest.approx(base.pose[:2], abs=0.02)


@pytest.mark.parametrize("base", ["lab"], indirect=True)
def test_a_robot_that_can_keep_no_files_starts_stopped_and_without_a_goal(base, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "file"))  # unwritable for root too
    base.start(MOCAP)
    base.run(lambda: base.report)
    assert base.command("resume")[0] == base.command("goal", "one", 6, 0, "--cell")[0] == 0
    assert drives(base)
    status, output = base.command("stop")
    base.restart_node()
    assert base.says("stopped") and stands(base)
    assert (status, "cannot write" in output) == (1, True)
    assert base.command("resume")[0] == 0
    assert base.says("idle: it could keep no record")


def test_odometry_that_does_not_begin_at_zero_holds_the_robot_until_it_is_located(base):
    base.pose = FRAME.centre((0, 5))
    base.zero = base.pose.compose(Pose(yaw=-0.25))
    base.start()
    assert base.says("odometry begins at (0.00, 0.00, 0.25)") and stands(base)
    assert base.command("locate", "one", *base.pose)[0] == 0
    assert arrives(base, 7)


@pytest.mark.parametrize("topics", ["", AMCL], ids=["odometry", "amcl"])
def test_a_restart_of_the_bases_driver_holds_the_robot_until_it_is_located(base, topics):
    base.start(topics)
    base.run(lambda: base.along > 1.0 and base.twist.linear.x > 0.15)
    base.silent = {"odom"}
    assert stops(base)
    base.zero, base.silent = base.pose, set()
    assert base.says("driver restarts") and stands(base, 5)
    base.restart_node()
    assert base.says("stuck: it was lost before it restarted")
    assert base.command("locate", "one", *base.pose)[0] == 0
    assert drives(base)
    assert base.report.position == pytest.approx(base.pose[:2], abs=0.4)


def test_a_robot_that_starts_into_a_fleet_with_another_file_holds_and_status_says_why(base):
    base.start(MOCAP, node=False)
    text = base.file.read_text().replace("robots: [", "robots: [{name: two, type: quick}, ")
    base.file.write_text(text)
    (theirs := base.folder / "theirs.yaml").write_text(text.replace(AREA, f"{AREA}\nradius: 0.12"))
    base.start_node(theirs, "two")
    base.start_node()
    assert base.says("stuck: its fleet file differs from two's in radius (0.11 against 0.12)")
    assert stands(base) and base.pose == START
    status, output = base.command("status")
    assert (status, "of two differs from that of one in radius (0.12 against 0.11)" in output) == (1, True)

    base.children[0].terminate()
    base.start_node(base.file, "two")
    assert drives(base)
    assert base.command("status")[0] == 0
