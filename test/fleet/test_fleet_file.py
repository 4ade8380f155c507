from dataclasses import replace

import pytest

from gnn_planner.bringup.hardware_backend import member_processes
from gnn_planner.errors import InputError
from gnn_planner.fleet.fleet_file import read_fleet, write_fleet
from gnn_planner.fleet.fleet_terms import terms_of
from gnn_planner.fleet.robot_topics import RobotTopics
from gnn_planner.planner.model import Model
from gnn_planner.resources import share_path
from gnn_planner.traffic.terms import list_differences
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.goal import Goal
from gnn_planner.world.grid import region_sizes

AREA = "area: {origin: [-0.6, 0, 0], size: [3.0, 1.8]}"
FLEET = f"""version: 1
{AREA}
timing: {{silence: 4}}
uav: {{fly: yes, geofence: [0, 0, 2, 2]}}
types:
  slow:
    max_speed: 0.1
    command_topic: /{{name}}/cmd_vel
robots:
  - {{name: ada, type: slow, start: [0.3, 0.3, 1.5], goal: [1.5, 0.9]}}
  - {{name: bob, type: slow, max_speed: 0.15, pose_type: PoseStamped}}
"""


def read(folder, text=FLEET):
    (folder / "fleet.yaml").write_bytes(text.encode())
    return read_fleet(folder / "fleet.yaml")


def test_robots_take_their_types_keys_unless_they_give_their_own(tmp_path):
    fleet = read(tmp_path)
    ada, bob = fleet.robots
    assert (ada.base.max_speed, ada.topics.command_topic, ada.topics.pose_frame) == (
        0.1,
        "/ada/cmd_vel",
        "odom",
    )
    assert (bob.base.max_speed, bob.topics.command_topic, bob.topics.pose_frame) == (
        0.15,
        "/bob/cmd_vel",
        "map",
    )
    assert (ada.start, ada.goal, bob.start, bob.goal) == ((0.3, 0.3, 1.5), Goal(1.5, 0.9), None, None)
    assert (fleet.robot_id("bob"), fleet.timing, fleet.uav.fly) == (1, {"silence": 4}, True)
    with pytest.raises(InputError, match="did you mean bob"):
        fleet.robot_id("bobb")


@pytest.mark.parametrize(
    ("text", "yaw"), [("[1.5, 0.9]", None), ("[1.5, 0.9, 0]", 0), ("[1.5, 0.9, -2]", -2)]
)
def test_a_goal_may_have_a_heading_and_keeps_it_when_written(text, yaw, tmp_path):
    write_fleet(read(tmp_path, FLEET.replace("[1.5, 0.9]", text)), tmp_path / "out.yaml")
    goal = read_fleet(tmp_path / "out.yaml").robots[0].goal
    assert (goal.x, goal.y, goal.yaw) == (1.5, 0.9, yaw)


def test_the_times_of_older_files_are_ignored_and_speeds_change_none(tmp_path):
    text = FLEET.replace("silence: 4", "silence: 4, fastest_move: 0, show_time: 9, scan_age: 9")
    assert read(tmp_path, text).robot_timing() == Timing(silence=4)


@pytest.mark.parametrize("prior_map", [True, False])
def test_a_site_has_the_map_only_if_robots_may_know_it(prior_map):
    fleet = read_fleet(share_path("config", "fleet", "turtlebot3.yaml"))
    settings = replace(fleet.settings, prior_map=prior_map)
    fleet = replace(fleet, settings=settings, goal_tolerance=0.02, yaw_tolerance=0.3)
    site = fleet.site(fleet.layout)
    assert site.mapped == site.blocked.any() == (site.layout.fine_map is not None) == prior_map
    assert (site.robots, site.radius, site.goal_tolerance, site.yaw_tolerance) == (3, 0.11, 0.02, 0.3)


def test_guidance_is_on_unless_a_file_says_otherwise_and_teammates_must_agree_on_it(tmp_path):
    fleets = [read(tmp_path, FLEET + f"settings: {text}") for text in ("{escape: yes}", "{guidance: no}")]
    terms = [terms_of(fleet, Timing(), Model.load("greedy").manifest, fleet.layout) for fleet in fleets]
    assert list_differences(*terms) == "guidance (true against false)"


def test_an_area_is_an_empty_grid_with_no_prior_map(tmp_path):
    fleet = read(tmp_path)
    blocked, frame = fleet.layout.blocked, fleet.layout.frame
    assert blocked.shape == (3, 5) and not blocked.any() and not fleet.settings.prior_map
    assert frame.cell_at(0.3, 0.3) == (2, 1)
    assert not fleet.site(fleet.layout).mapped


def test_the_shipped_example_loads_with_both_rooms_connected():
    fleet = read_fleet(share_path("config", "fleet", "turtlebot3.yaml"))
    assert len(region_sizes(fleet.layout.blocked, fleet.layout.closed)) == 1
    assert fleet.robots[1].topics.base_frame == "tb2/base_footprint"


def test_the_shipped_example_sends_no_robot_anywhere():
    assert not any(
        robot.goal for robot in read_fleet(share_path("config", "fleet", "turtlebot3.yaml")).robots
    )


@pytest.mark.parametrize(
    "topics", ["pose_type: tf", "pose_type: PoseWithCovarianceStamped, pose_topic: amcl_pose"]
)
def test_amcl_is_refused_on_a_map_whose_origin_is_turned(topics, tmp_path):
    (tmp_path / "floor.pgm").write_text("P2 2 2 255 255 255 255 255")
    (tmp_path / "floor.yaml").write_text("{image: floor.pgm, resolution: 1, origin: [0, 0, 0.3]}")
    fleet = read(tmp_path, f"version: 1\nmap: floor.yaml\nrobots: [{{name: ada, {topics}}}]")
    with pytest.raises(InputError, match=r"yaw of 0\.3, which AMCL ignores"):
        member_processes(tmp_path / "fleet.yaml", fleet, None, 0)


@pytest.mark.parametrize(
    ("keys", "topic"),
    [
        ({}, "initialpose"),
        ({"scan_topic": "/ada/scan"}, "/ada/initialpose"),
        ({"scan_topic": "/ada/front/scan", "pose_topic": "/ada/amcl_pose"}, "/ada/initialpose"),
        ({"scan_topic": "/ada_scan"}, "initialpose"),  # and not one that every robot would share
        ({"initial_pose_topic": "/here"}, "/here"),
    ],
)
def test_initial_poses_are_taken_where_the_robots_amcl_takes_them(keys, topic):
    assert RobotTopics(**keys).initial_poses == topic


def test_a_written_fleet_reads_back_the_same_from_any_folder(tmp_path):
    example = read_fleet(share_path("config", "fleet", "turtlebot3.yaml"))
    for fleet in (read(tmp_path), example, replace(example, map=None, map_topic="/map", name="true")):
        write_fleet(fleet, tmp_path / "out.yaml")
        assert read_fleet(tmp_path / "out.yaml") == fleet


def test_a_model_folder_is_relative_to_the_file(tmp_path):
    assert read(tmp_path, FLEET + "settings: {model: mine}").settings.model == str(tmp_path / "mine")
    assert read(tmp_path, FLEET + "settings: {model: paper}").settings.model == "paper"


def test_line_ends_a_bom_blank_lines_and_the_case_of_keys_make_no_difference(tmp_path):
    typed = "\ufeff" + FLEET.replace("\n", " \r\n\r\n").replace("robots", "Robots").replace("slow:", "SLOW:")
    assert read(tmp_path, typed) == read(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version: 1", "version: 2\nnovelty: 1", "fleet format 2 is not known"),
        ("version: 1", "", "version is missing"),
        ("start: [0.3, 0.3, 1.5], ", "", "ada.start: odometry starts at zero"),
        ("PoseStamped", "PoseStamped, pose_frame: odom", "bob.start: odometry starts at zero"),
        ("[0.3, 0.3, 1.5]", "[0.3, 0.3]", "must be [x, y, yaw]"),
        ("[1.5, 0.9]", "1.5", "must be [x, y] or [x, y, yaw]"),
        ("[1.5, 0.9]", "[1.5, 0.9, 0, 0]", "must be [x, y] or [x, y, yaw]"),
        ("[1.5, 0.9]", "[1.5, 0.9, north]", "ada.goal[2] is 'north', but must be a number"),
        ("0.15", "0.15, radius: 0.12", "radius: bob's is 0.12, above the fleet's 0.11"),
        ("0.15", "0.15, pose_error: -1", "bob.pose_error: -1.0 is negative"),
        (AREA, AREA + "\ngoal_tolerance: 0", "goal_tolerance: 0.0 is not a positive number"),
        ("[1.5, 0.9]", "[1.5, .nan]", "must be a number"),
        ("[1.5, 0.9]", "[9, 0.9]", "ada's goal (9, 0.9) is off the grid"),
        ("PoseStamped", "PoseStamped, start: [0.4, 0.2, 0]", "start (0.4, 0.2) is too near ada's"),
        ("PoseStamped", "PoseStamped, goal: [1.4, 1]", "goal (1.4, 1) is too near ada's"),
        (AREA, "map: walls.map", "ada's start (0.3, 0.3) is in a wall"),
        (AREA, "map: gone.yaml", "its map gone.yaml is missing"),
        (AREA, "", "exactly one of map, map_topic and area"),
        (AREA, AREA + "\nmap_topic: /map", "exactly one of"),
        (AREA, AREA + "\ncell_size: 0.3", "too small for a robot"),
        (AREA, AREA + "\ncellsize: 1", "did you mean cell_size?"),
        (AREA, AREA + "\nturret_radius: 0.2", "at most the robot's radius"),
        (AREA, AREA + "\nsettings: {r_comm: 1}", "settings.r_comm: 1.0 is outside"),
        ("[3.0, 1.8]", "[3000, 3000]", "1 to 2048 cells"),
        ("silence", "silense", "timing.silense; did you mean silence?"),
        ("geofence", "geofense", "uav.geofense; did you mean geofence?"),
        ("fly: yes", "pose_topic: my pose", "uav.pose_topic: 'my pose' is not a ROS topic"),
        ("max_speed: 0.1\n", "max_sped: 0.1\n", "types.slow.max_sped; did you mean max_speed?"),
        ("  slow:\n", "  - slow:\n", "types must hold a section"),
        ("goal:", "gaol:", "robots[0].gaol; did you mean goal?"),
        ("bob, type: slow", "bob, type: slwo", "did you mean slow?"),
        ("bob, type: slow", "bob", "bob.type is missing"),
        ("0.15", "0", "bob.max_speed: 0.0 is not a positive number"),
        ("0.15", "0.15, max_wheel_speed: 0.1", "bob.max_wheel_speed: it is below the max_speed"),
        ("name: bob", "name: Ada", "two are named Ada"),
        ("name: bob", "name: uav", "kept for the UAV"),
        ("name: bob", "name: <b>bob</b>", "cannot be a ROS name"),
        ("name: bob", 'name: "o\'neil"', "cannot be a ROS name"),
        ("name: bob", "name: 'a\"b'", "cannot be a ROS name"),
        ("name: bob", "name: 7", "cannot be a ROS name"),
        ("/{name}/cmd_vel", "/cmd_vel", "ada's command_topic and bob's command_topic are both /cmd_vel"),
        ("PoseStamped", "PoseStamped, scan_topic: /fleet/ada/scan", "are both /fleet/ada/scan"),
        ("{name}", "{nmae}", "not a ROS topic name"),
        ("max_speed: 0.1\n", "pose_type: tf\n    odometry_topic: odom\n", "tf includes odometry"),
        ("max_speed: 0.1\n", "odometry_topic: wheels\n", "ada.pose_frame: it must be map"),
        ("robots:\n", "robots:\n" + "  - {}\n" * 999, "a fleet takes 1 to 1000"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_fleet_file_names_the_cause(old, new, cause, tmp_path):
    (tmp_path / "walls.map").write_text("type octile\nheight 1\nwidth 1\nmap\n@\n")
    with pytest.raises(InputError) as raised:
        read(tmp_path, FLEET.replace(old, new))
    assert cause in str(raised.value) and str(raised.value).startswith(str(tmp_path / "fleet.yaml"))


def test_robots_on_tf_need_frames_of_their_own(tmp_path):
    text = FLEET.replace("max_speed: 0.1\n", "pose_type: tf\n").replace("PoseStamped", "tf")
    with pytest.raises(InputError, match="are both base_footprint"):
        read(tmp_path, text)
    assert (
        read(tmp_path, text.replace("command_topic: /", "base_frame: x")).robots[1].topics.pose_type == "tf"
    )
