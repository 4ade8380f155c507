from dataclasses import replace

import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.serialization import deserialize_message, serialize_message
from visualization_msgs.msg import Marker

from gnn_planner.fleet import names
from gnn_planner.nodes.operator.markers import fleet_markers
from gnn_planner.nodes.reports import Report, read_reports, report_message
from gnn_planner.resources import share_path

FULL = Report(
    name="ada",
    id=0,
    fleet_size=3,
    state="stuck",
    reason="because: of this",
    stopped=True,
    request="3.000000004",
    step=12,
    cell=(1, 2),
    goal=(3, 4),
    position=(1.5, -2.25),
    goal_position=(123456.789, 0.0),
    view=(1.5, -2.25, 0.0, 4.5),
    cell_size=0.5,
    neighbours=(1, 2),
    loss=0.25,
    step_time=1.5,
    missing=("/f/ada/scan", "/f/ada/pose"),
    warning="it cannot write",
    terms="radius=0.11 map=#1",
    initial_pose_topic="/ada/initialpose",
    counters={"timeouts": 2},
)
BARE = Report(name="bob", id=1, state="starting")


@pytest.mark.parametrize("report", [FULL, BARE])
def test_a_report_survives_the_wire(report):
    message = report_message("/f", report)
    assert read_reports(deserialize_message(serialize_message(message), type(message))) == [report]


def test_diagnostic_tools_get_a_level_and_a_name_that_tells_fleets_apart():
    (status,) = report_message("/f", FULL).status
    assert (status.name, status.hardware_id, status.level) == ("f: ada", "/f/ada", status.WARN)
    assert {pair.key: pair.value for pair in status.values}["cell"] == "2 1"
    levels = [one.level for one in (BARE, replace(BARE, missing=("scan",)), replace(BARE, state="duplicate"))]
    assert levels == [status.OK, status.WARN, status.ERROR]


@pytest.mark.parametrize(("key", "value"), [("id", "x"), ("cell", "1"), ("position", "nan 0"), ("loss", "")])
def test_entries_that_are_no_reports_are_left_out(key, value):
    message = report_message("/f", BARE)
    values = [KeyValue(key=name, value=text) for name, text in {"id": "1", key: value}.items()]
    message.status += [DiagnosticStatus(values=values), DiagnosticStatus(name="battery")]
    assert read_reports(message) == [BARE]


def test_markers_show_robots_goals_views_links_and_the_footprint():
    near = replace(BARE, state="moving", position=(2.0, -2.25), neighbours=(0,), cell_size=0.5)
    lost = Report(
        name="cy", id=3, state="moving", position=(9.0, 9.0), goal_position=(0.0, 0.0), cell_size=0.5
    )
    unplaced = Report(name="di", id=2, state="starting")
    triangle = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)]
    markers = fleet_markers([FULL, near, lost, unplaced], {"ada", "bob", "di"}, "bob", triangle).markers
    points = {marker.ns: [(point.x, point.y) for point in marker.points] for marker in markers}
    assert points["robots"] == [FULL.position, near.position, lost.position]
    assert points["chosen"] == [near.position]
    assert points["goals"] == [FULL.goal_position]
    assert points["radio_links"] == [FULL.position, near.position]
    assert set(points["fields_of_view"]) == {(x, y) for x in (-0.75, 3.75) for y in (-4.5, 0.0)}
    assert sorted(points["uav_footprint"]) == sorted(triangle * 2)
    assert [marker.text for marker in markers if marker.text] == ["ada\nstuck", "bob\nmoving", "cy\nsilent"]
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    assert {marker.action for marker in fleet_markers([], (), "", []).markers} == {Marker.DELETE}


def test_the_rviz_config_names_the_topics_that_the_nodes_use():
    config = yaml.safe_load(share_path("config", "rviz", "fleet.rviz").read_text())["Visualization Manager"]
    shown = [display["Topic"]["Value"] for display in config["Displays"]]
    assert shown == [names.MAP, names.OVERHEAD_MAP, names.MARKERS]
    assert [tool["Topic"] for tool in config["Tools"] if "Topic" in tool] == [names.CLICK, names.GOAL]
    assert config["Global Options"]["Fixed Frame"] == names.MAP_FRAME
