"""Beam transforms over the engine."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .repair_pronouns import RepairPronouns

__all__ = ["RepairPronouns"]


def __getattr__(name: str) -> Any:
    # Loaded on demand, so that a local worker can load an engine without importing Beam.
    if name != "RepairPronouns":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .repair_pronouns import RepairPronouns

    return RepairPronouns
