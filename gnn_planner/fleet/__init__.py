"""A fleet: its file, its names and its processes. Nothing here imports ROS."""
