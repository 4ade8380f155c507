"""Decentralised multi-robot path planning with a graph neural network."""
