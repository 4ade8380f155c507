"""The fleet file and topic names."""
