import math
from types import SimpleNamespace

import pytest
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry

from gnn_planner.fleet.fleet_file import read_fleet
from gnn_planner.nodes import messages
from gnn_planner.nodes.robot.pose_input import PoseInput
from gnn_planner.robot.restart_record import RestartRecord
from gnn_planner.world.frame import Pose

FLEET = """
version: 1
name: lab
area: {{origin: [0, 0, 0], size: [4.8, 0.6]}}
types: {{base: {{{topics}}}}}
robots: [{{name: one, type: base, start: [0.3, 0.3, 0]}}]
"""
TRACKER = "pose_type: PoseWithCovarianceStamped, pose_topic: located"
AMCL = f"{TRACKER}, odometry_topic: odom"
PLACE = Pose(1.5, 0.3, 0.2)


@pytest.fixture
def read(tmp_path):
    """The last reading, after a message on each topic in turn."""

    def read(topics, *sent):
        (file := tmp_path / "fleet.yaml").write_text(FLEET.format(topics=topics))
        callbacks, readings = {}, []
        node = SimpleNamespace(
            listen=lambda kind, topic, callback, qos: callbacks.update({topic: callback}),
            resolve_topic_name=str,
            now=lambda: 0.0,
        )
        PoseInput(node, read_fleet(file).robots[0], RestartRecord(), readings.append, print)
        for topic, message in sent:
            callbacks[topic](message)
        return readings[-1]

    return read


def located(xx, xy, yy, yaw):
    message = PoseWithCovarianceStamped()
    message.pose.pose = messages.pose_message(PLACE)
    message.pose.covariance[[0, 1, 6, 7, 35]] = xx, xy, xy, yy, yaw
    return "located", message


def odometry():
    message = Odometry()
    message.pose.covariance[[0, 7, 35]] = 1e3
    return "odom", message


@pytest.mark.parametrize(
    ("covariance", "spread"),
    [
        ((0.25, 0, 0.01, 0.04), (0.5, 0.2)),
        ((0.01, 0, 0.25, 0.04), (0.5, 0.2)),
        ((0.05, 0.04, 0.05, 0.01), (0.3, 0.1)),
        ((0, 0, 0, 0), None),
        ((-1, 0, -1, 0.01), None),
        ((math.nan, 0, 0.01, 0.01), (0.5, 0.3)),
        ((0.01, 0, 0.01, math.inf), (0.5, 0.3)),
    ],
)
@pytest.mark.parametrize("topics", [TRACKER, AMCL], ids=["alone", "with odometry"])
def test_a_covariance_is_read_along_its_longer_axis_unless_it_states_nothing(
    read, topics, covariance, spread
):
    fix = located(*covariance)
    reading = read(topics, odometry(), fix, odometry()) if topics == AMCL else read(topics, fix)
    assert reading.spread == pytest.approx(spread)
    assert reading.origin.compose(reading.pose) == pytest.approx(PLACE)


def test_the_covariance_of_odometry_says_nothing_of_a_place_in_the_map(read):
    assert read("", odometry()).spread is None
