"""Each backend's processes, for `swarm` and the launch file. Nothing here imports ROS."""
