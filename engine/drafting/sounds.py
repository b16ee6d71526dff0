"""Compares a name's English spelling with how the source pronounces it."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from anyascii import anyascii

# What the usual ways to romanise Japanese, Chinese and Korean spell differently, in this order.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("[^a-z]", ""),
        ("(?<=[^aeiou])iy(?=[aou])", "y"),
        ("(sh|ch|j)y", r"\1"),
        ("ou|oo|eo|oh(?![aeiou])|u", "o"),
        ("ee", "i"),
        ("m(?=[bp])", "n"),
        ("l", "r"),
        ("^g", "k"),
        (r"(.)\1", r"\1"),
    )
]


@lru_cache(maxsize=65536)
def sound(text: str) -> str:
    """The same for リョウタ, Ryōta and Ryouta. Han characters are read as Chinese."""
    text = anyascii(text).lower()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


@lru_cache(maxsize=65536)
def likeness(one: str, other: str) -> float:
    """Of two sounds, from 0 to 1."""
    return SequenceMatcher(None, one, other).ratio()
