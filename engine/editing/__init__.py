"""Turns verdicts into edits, with the cast and the perplexity filter."""
