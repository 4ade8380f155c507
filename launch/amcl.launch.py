"""Nav2's map server and AMCL for one TurtleBot3 in a namespace:
`ros2 launch gnn_planner amcl.launch.py robot:=tb1 map:=lab.yaml`.

Nav2's own launch files move /tf into the namespace, but a TurtleBot3 publishes on the global one.
"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchDescription

ARGUMENTS = {
    "robot": (None, "The robot's name, which is its base's namespace."),
    "map": (None, "The fleet's Nav2 map."),
    "lidar_x": ("-0.032", "Metres that the lidar is ahead of the axle. The default is a Burger's."),
    "params_file": ("", "More parameters for AMCL, under the key `/**`."),
}


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_amcl)])


def start_amcl(context):
    robot, map_file, lidar_x, params_file = (context.launch_configurations[name] for name in ARGUMENTS)
    base = f"{robot}/base_footprint"

    def node(package, executable, name, **options):
        return Node(
            package=package, executable=executable, name=name, namespace=robot, output="screen", **options
        )

    # An LDS-02 stamps its scans NAME/base_scan, and the other lidars plain base_scan. On the global
    # /tf_static every robot would claim that frame, so AMCL gets both on a topic of the robot's own.
    own_static = [("/tf_static", f"/{robot}/amcl_tf_static")]
    lidars = [
        node(
            "tf2_ros",
            "static_transform_publisher",
            f"lidar_frame_{index}",
            arguments=["--x", lidar_x, "--frame-id", base, "--child-frame-id", frame],
            remappings=own_static,
        )
        for index, frame in enumerate(("base_scan", f"{robot}/base_scan"))
    ]
    frames = {"base_frame_id": base, "odom_frame_id": f"{robot}/odom"}
    map_path = {"yaml_filename": str(Path(map_file).expanduser().absolute())}
    managed = {"autostart": True, "node_names": ["map_server", "amcl"]}
    return [
        *lidars,
        node("nav2_map_server", "map_server", "map_server", parameters=[map_path]),
        node(
            "nav2_amcl",
            "amcl",
            "amcl",
            parameters=[*filter(None, [params_file]), frames],
            remappings=own_static,
        ),
        node("nav2_lifecycle_manager", "lifecycle_manager", "lifecycle_manager", parameters=[managed]),
    ]
