"""The processes that make up a swarm."""
