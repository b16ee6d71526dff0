"""Spares a command the seconds that importing torch takes."""

import sys
from importlib import import_module
from typing import Any

# It needs torch only for its model manager, which no pipeline of ours uses.
BEAM_INFERENCE = "apache_beam.ml.inference.base"


def import_without_torch(name: str) -> None:
    """Imports a library that would import torch if it could, as if torch were not installed."""
    modules: dict[str, Any] = sys.modules
    if "torch" in modules:
        return
    modules["torch"] = None
    try:
        import_module(name)
    finally:
        del modules["torch"]
