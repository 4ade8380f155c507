import pytest

from gnn_planner.fleet.members import Member
from gnn_planner.nodes.robot.restarts import Restarts


@pytest.mark.parametrize(("goal", "replaced"), [((4.5, 3.3), True), ((4.5, 3.3, 1), True), ((4.5, 3), False)])
def test_a_stored_record_matches_the_fleet_files_goal_by_its_position(goal, replaced, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    (folder := tmp_path / "gnn_planner" / "lab").mkdir(parents=True)
    stored = '{"version": 1, "replaced_goal": [4.5, 3.3], "odometry": null, "lost": false}'
    (folder / "ada.json").write_text(stored)
    restarts = Restarts("lab", Member(name="ada", start=(0, 0, 0), goal=goal))
    assert ("since the fleet file's goal was replaced" in restarts.why_not_goal) == replaced
    restarts.note_goal(is_files=False)
    assert restarts.record.replaced_goal == goal[:2]
