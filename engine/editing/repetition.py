"""Recognises a translation in which the translator has got stuck, and repeats a phrase."""

import re

_WORD = re.compile(r"[\w'’]+")
_THRICE_IN_ENGLISH = re.compile(r"(?<!\S)((?:\S+ ){2,12}?)\1\1")
_THRICE_IN_SOURCE = re.compile(r"(.{2,30}?)\1\1")


def is_stuck(translation: str, source: str) -> bool:
    """Whether some words come three times running, and nothing in the source does."""
    words = "".join(f"{word} " for word in _WORD.findall(translation.lower()))
    return bool(_THRICE_IN_ENGLISH.search(words)) and not _THRICE_IN_SOURCE.search(
        re.sub(r"\W", "", source)
    )
