"""Worlds for robots to run in, without ROS."""
