"""Builds the n-gram language model of the perplexity filter."""

from .build import build_lm

__all__ = ["build_lm"]
