import math
import random

import numpy as np
import pytest
from arena import RADIUS, TURRET, cast, wall_boxes, walls_of

from gnn_planner.driving.lanes import Lanes
from gnn_planner.driving.lidar import Surroundings
from gnn_planner.driving.sweep import clean_sweep
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.sensing import FREE, ROBOT, UNSEEN, WALL

SIZE = 0.6


def look(blocked, cell, offset, teammates=(), *, error=(0, 0, 0), change=lambda sweep: sweep, **lidar):
    frame = GridFrame(*blocked.shape, SIZE)
    pose = frame.centre(cell).compose(Pose(*offset))
    sweep = change(cast(pose, wall_boxes(blocked, frame), SIZE, teammates))
    lanes, believed = Lanes(frame, RADIUS), pose.compose(Pose(*error))
    return Surroundings(clean_sweep(sweep, **lidar), believed, TURRET, lanes.in_corner).cells(lanes, cell, 2)


def draw(scan):
    return ["".join(".#R?"[kind] for kind in row) for row in scan]


ROOM = walls_of("..... ..#.. ..... ..... .....")
FRAME = GridFrame(5, 5, SIZE)


def test_a_teammate_is_told_from_a_wall_and_what_they_hide_is_unseen():
    scan = look(ROOM, (2, 2), (0, 0, 0.3), [FRAME.centre((2, 3))[:2]])
    assert (scan[1, 2], scan[0, 2], scan[2, 3], scan[2, 4], scan[3, 2]) == (WALL, UNSEEN, ROBOT, UNSEEN, FREE)


@pytest.mark.parametrize(("along", "second_cell"), [(0.14, FREE), (0.24, ROBOT)])
def test_a_teammate_shows_in_the_cell_that_its_body_reaches(along, second_cell):
    scan = look(ROOM, (2, 2), (0, 0, 0), [FRAME.centre((3, 3)).compose(Pose(0, along))[:2]])
    assert (scan[3, 3], scan[2, 3]) == (ROBOT, second_cell)


def test_from_the_stop_line_a_robot_sees_round_both_corners_of_a_junction():
    junction = walls_of("###.# ###.# ....# ###.# ###.#")
    scan = look(junction, (2, 2), (0.14, 0, 0), [FRAME.centre((1, 3))[:2]])
    assert draw(scan[1:4, 2:]) == ["#R#", "..#", "#.#"]


@pytest.mark.parametrize(("name", "nothing"), [("zero", 0.0), ("nan", math.nan)])
def test_a_real_lidars_no_return_is_clear_only_if_it_is_said_to_be(name, nothing):
    hall, cell = np.zeros((15, 15), bool), (7, 2)

    def as_real(sweep):
        return sweep._replace(ranges=np.where(np.isinf(sweep.ranges), nothing, sweep.ranges))

    assert (look(hall, cell, (0, 0, 0), change=as_real, no_return=name) == FREE).all()
    assert look(hall, cell, (0, 0, 0), change=as_real)[2, 3] == UNSEEN


@pytest.mark.parametrize("along", [0.0, 0.26])
@pytest.mark.parametrize("declared", [False, True])
def test_a_masked_sector_hides_no_teammate(declared, along):
    turret = FRAME.centre((3, 3)).compose(Pose(0, along))
    bearing = math.atan2(turret.y - 1.5, turret.x - 1.64)

    def masked(sweep):
        sweep.ranges[np.arange(-6, 7) + round(math.degrees(bearing))] = 0.0
        return sweep

    lidar = {"no_return": "zero", "blind": (bearing - 0.12, bearing + 0.12)} if declared else {}
    scan = look(ROOM, (2, 2), (0.14, 0, 0), [turret[:2]], change=masked, **lidar)
    assert scan[(2, 3) if along else (3, 3)] == UNSEEN


def test_too_close_is_an_obstacle_and_a_sweep_may_be_partial_or_clockwise():
    def touching(sweep):
        sweep.ranges[:90] = -math.inf
        return sweep

    def front_half(sweep):
        return sweep._replace(ranges=np.roll(sweep.ranges, 90)[:181], angle_min=-math.pi / 2)

    def clockwise(sweep):
        return sweep._replace(ranges=np.roll(sweep.ranges[::-1], 1), angle_increment=-sweep.angle_increment)

    ahead = (0.01, 0.02, 0)
    assert look(ROOM, (2, 2), ahead, change=touching)[2, 3] == WALL
    assert draw(look(ROOM, (2, 2), ahead, change=front_half))[2] == "???.."
    assert draw(look(ROOM, (2, 2), ahead, change=clockwise)) == draw(look(ROOM, (2, 2), ahead))


def test_a_cell_between_the_ends_of_a_full_circle_is_seen():
    def short(sweep):
        return sweep._replace(angle_min=0.51 * sweep.angle_increment, angle_increment=0.0174532)

    assert look(ROOM, (2, 2), (0, 0, 0), change=short)[2, 3] == FREE


@pytest.mark.parametrize("seed", range(60))
def test_no_teammate_reads_as_empty_and_no_wall_as_free(seed):
    rng = random.Random(seed)
    blocked = np.array([[rng.random() < 0.25 for _ in range(5)] for _ in range(5)])
    blocked[2, 2] = False
    free = [(row, col) for row, col in np.argwhere(~blocked).tolist() if (row, col) != (2, 2)]
    taken = rng.sample(free, 4)
    offset = (rng.uniform(-0.14, 0.14), rng.uniform(-0.02, 0.02), rng.uniform(-3, 3))
    error = [rng.uniform(-0.02, 0.02) for _ in range(3)]
    scan = look(blocked, (2, 2), offset, [FRAME.centre(cell)[:2] for cell in taken], error=error)
    assert all(scan[cell] in (ROBOT, UNSEEN) for cell in taken), draw(scan)
    assert np.isin(scan[blocked], (WALL, UNSEEN)).all(), draw(scan)
    assert all(scan[cell] in (FREE, UNSEEN) for cell in free if cell not in taken), draw(scan)
