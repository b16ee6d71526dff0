"""Beam transforms over the engine."""

from .repair_pronouns import RepairPronouns

__all__ = ["RepairPronouns"]
