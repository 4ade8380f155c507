"""Keeps the machine code that numba compiles for this package."""
