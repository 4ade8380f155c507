from gnn_planner.simulation.gazebo.judge import Judge
from gnn_planner.simulation.gazebo.obstruction import choose_box_cell
from gnn_planner.world.frame import Pose
from gnn_planner.world.validator import find_violations


def test_timed_moves_make_legal_paths_however_late_their_poses_come(ascii_scenario):
    judge = Judge(ascii_scenario("AB..", "..ab"))
    for robot, times in ((0, (2, 4)), (1, (1, 3))):
        for cells, time in enumerate(times, start=1):
            judge.see(robot, time, judge.scenario.frame.centre((0, robot + cells)))
    assert not judge.away
    assert judge.paths[..., 1].tolist() == [[0, 1], [1, 2], [2, 3]]
    assert not find_violations(judge.scenario, judge.paths)


def test_a_robot_on_the_line_between_two_cells_makes_no_moves(ascii_scenario):
    judge = Judge(ascii_scenario("Aa"))
    for time, x in enumerate((0.59, 0.61, 0.59, 0.62)):
        judge.see(0, time, Pose(x, 0.3))
    assert (judge.away, len(judge.paths)) == ([0], 1)
    judge.see(0, 4, Pose(0.65, 0.3))
    assert not judge.away


def test_a_lasting_contact_counts_once_for_both_robots(ascii_scenario):
    judge = Judge(ascii_scenario("ABab"))
    judge.see(0, 1.0, Pose(0.68, 0.3))
    assert [judge.bump(robot) for robot in (0, 1, 0)] == [(0, 1), (), ()]
    judge.see(0, 3.0, Pose(0.11, 0.3))
    assert judge.bump(0) == (0,)
    judge.see(0, 5.0, Pose(0.68, 0.3))
    assert judge.bump(1) == (0, 1)
    assert judge.contacts == {"robot": 2, "obstacle": 1}


def test_a_new_goal_is_the_one_that_counts(ascii_scenario):
    judge = Judge(ascii_scenario("Aa."))
    judge.see(0, 1.0, Pose(0.9, 0.3))
    judge.set_goal(0, (0, 2))
    assert (judge.away, judge.goal_changes) == ([0], [(1, 0, (0, 2))])


def test_the_box_forces_a_detour_away_from_every_robot(ascii_scenario):
    assert choose_box_cell(Judge(ascii_scenario("A....a ......"))) == (0, (0, 3))
    assert choose_box_cell(Judge(ascii_scenario("A....a ....B.", ".....a ....b."))) == (0, (0, 2))


def test_no_box_cuts_a_robot_off_or_takes_a_goal(ascii_scenario):
    assert choose_box_cell(Judge(ascii_scenario("A....a"))) is None
    assert choose_box_cell(Judge(ascii_scenario("A.a ###"))) is None
