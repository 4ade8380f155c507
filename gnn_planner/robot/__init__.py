"""The onboard state machine, without I/O."""
