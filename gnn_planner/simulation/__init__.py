"""Hosts that run robots without ROS."""
