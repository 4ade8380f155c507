import numpy as np

from gnn_planner.simulation.floor.bodies import Floor
from gnn_planner.world.sensing import FREE, ROBOT, UNSEEN


def corridor():
    return Floor(np.zeros((1, 5), bool), np.array([(0, 1), (0, 0)], np.int32), [1.0, 1.0], [0.1, 0.1])


def row_seen(floor, time, **options):
    return floor.observe(1, time, 3, **options).scan[3, 3:].tolist()


def test_a_moving_robot_is_in_both_cells():
    floor = corridor()
    floor.command(0, (0, 2), 0.0)
    floor.command(1, (0, 1), 0.99)
    assert floor.collisions == 1


def test_late_scans_show_the_past():
    floor = corridor()
    floor.command(0, (0, 2), 0.0)
    floor.arrive(0, 1.0)
    assert row_seen(floor, 0.05) == [ROBOT, ROBOT, FREE, FREE]
    assert row_seen(floor, 0.9) == [ROBOT, ROBOT, ROBOT, FREE]
    assert row_seen(floor, 1.0) == [ROBOT, FREE, ROBOT, FREE]
    assert row_seen(floor, 1.0, shadows=True) == [ROBOT, FREE, ROBOT, UNSEEN]
    assert floor.observe(0, 0.9, 3).entering == (0, 2)


def test_a_halted_robot_keeps_both_cells_once_it_shows_in_both():
    floor = corridor()
    floor.command(0, (0, 2), 0.0)
    floor.halt(0, 0.05)
    assert set(floor.held) == {(0, 0), (0, 1)}
    floor.command(0, (0, 2), 1.0)
    floor.halt(0, 1.25)
    assert floor.observe(0, 9.0, 3).halted
    assert row_seen(floor, 9.0) == [ROBOT, ROBOT, ROBOT, FREE]
    floor.command(0, (0, 2), 10.0)
    assert floor.bodies[0].arrives_at == 10.75
