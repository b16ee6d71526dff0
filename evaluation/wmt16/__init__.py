"""Scores predictions for the WMT16 task."""
