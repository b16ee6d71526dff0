"""Scores and reports on runs."""
