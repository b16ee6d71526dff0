"""Scores a run against references."""
