"""Grids, moves, scenarios, the path validator and metrics."""
