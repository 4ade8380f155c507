"""From sweeps and poses to velocities. No I/O."""
