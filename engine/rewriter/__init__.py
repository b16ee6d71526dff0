"""Gives a referent another person, and keeps the English grammatical.

See docs/reference/rewriter.md.
"""

from .declined import Declined
from .mentions import Mention
from .reading import Reading, Rewriter, rewrite

__all__ = ["Declined", "Mention", "Reading", "Rewriter", "rewrite"]
