"""Robots on their own clocks in continuous time, with faults."""
