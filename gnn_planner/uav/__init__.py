"""The UAV's camera, mapping and flight. No I/O."""
