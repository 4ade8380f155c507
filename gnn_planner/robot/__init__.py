"""The onboard state machine, with its goals, stops and status. No I/O."""
