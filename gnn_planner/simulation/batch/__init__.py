"""Whole fleets in lockstep on a perfect radio, for `eval` and the API."""
