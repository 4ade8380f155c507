"""Robots on wheels in continuous time, each on its own clock. It shares no geometry with onboard code."""
