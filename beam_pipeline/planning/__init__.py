"""Decides, before Beam starts, which shards are stale and how to divide the work."""
