"""The repair itself, free of Beam."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .repairer import Repairer
    from .rewriter import rewrite

__all__ = ["Repairer", "rewrite"]
_HOMES = {"Repairer": ".repairer", "rewrite": ".rewriter"}


def __getattr__(name: str) -> Any:
    # Loaded on demand, so that importing a classifier does not import spaCy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
