"""The public name of the perplexity filter."""

from .editing.lm_filter import LmFilter

__all__ = ["LmFilter"]
