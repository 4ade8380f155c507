"""Readers and writers of scenario and path files."""
