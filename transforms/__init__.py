"""Beam transforms over the engine."""
