"""The grid backend's world."""
