import math
from xml.etree import ElementTree

import numpy as np
import pytest

from gnn_planner.simulation.gazebo import topics
from gnn_planner.simulation.gazebo.arena import cover_with_rectangles, format_world
from gnn_planner.simulation.gazebo.uav_autopilot import SAFE_HEIGHT, steer
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.maps import MAP_GENERATORS


def numbers(element, path):
    return np.array(element.findtext(path).split(), float)


@pytest.mark.parametrize("kind", MAP_GENERATORS)
def test_rectangles_tile_the_walls(kind):
    blocked = MAP_GENERATORS[kind](30, 60, 0.25, np.random.default_rng(0))
    covered, rectangles = np.zeros(blocked.shape, int), cover_with_rectangles(blocked)
    for row, col, height, width in rectangles:
        covered[row : row + height, col : col + width] += 1
    assert (covered == blocked).all()
    assert len(rectangles) < blocked.sum() * (0.8 if kind == "random" else 0.4)


def test_walls_stand_on_the_blocked_cells_of_a_turned_map_and_all_round_it():
    blocked = np.random.default_rng(1).random((5, 7)) < 0.3
    frame = GridFrame(5, 7, 0.5, Pose(-3.0, 2.0, 0.7))
    arena = ElementTree.fromstring(format_world(blocked, frame, {}, uav=False)).find("world/model")
    to_arena = Pose(*numbers(arena, "pose")[[0, 1, 5]]).inverse()
    walls = [wall for wall in arena.iter("collision") if wall.get("name") != "floor"]
    for (row, col), is_wall in np.ndenumerate(np.pad(blocked, 1, constant_values=True)):
        for corner in (Pose(0.24, 0.24), Pose(-0.24, -0.24)):
            point = to_arena.compose(frame.centre((row - 1, col - 1)).compose(corner))[:2]
            inside = (
                abs(numbers(w, "pose")[:2] - point) < numbers(w, "geometry/box/size")[:2] / 2 for w in walls
            )
            assert sum(map(all, inside)) == is_wall


def test_a_name_stays_text_and_nothing_is_fetched():
    name = '<%= 1 %>"/><include>&'  # `gz sim` runs a world through Ruby's templates
    text = format_world(np.zeros((2, 2), bool), GridFrame(2, 2), {name: Pose()}, uav=True)
    world = ElementTree.fromstring(text).find("world")
    assert [model.get("name") for model in world.findall("model")] == ["arena", name, "uav"]
    assert "<%" not in text
    assert not [element for element in world.iter() if element.tag in ("uri", "include", "mesh")]


def test_noise_puts_the_true_pose_on_a_topic_of_its_own():
    def poses(noise):
        entries = topics.list_topics("/f", ["a"], uav=True, pose_noise=noise)
        return [entry["ros_topic_name"] for entry in entries if entry["gz_type_name"] == "gz.msgs.Pose"]

    assert poses(0.0) == ["/f/a/pose", "/f/uav/pose"]
    assert poses(0.03) == ["/f/a/true_pose", "/f/uav/pose"]


def test_the_autopilot_keeps_out_of_the_robots_way():
    here, there = Pose(0, 0, math.pi / 2), Pose(50, 0, math.pi / 2)
    forward, left, up, _ = steer(here, 0.5, there, 5.0)
    assert (forward, left) == (0, 0)
    assert up > 0
    assert steer(here, 5.0, there, 5.0) == pytest.approx((0, -2, 0, 0))
    assert steer(here, SAFE_HEIGHT, there, 0.0)[2] > 0
