"""Finds the stretches of a source line that may be names."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..languages import JAPANESE, SOURCE_LETTER, Language
from ..languages.japanese_grammar import nouns
from .lines import is_role
from .sounds import sound

_LETTERS = re.compile(f"{SOURCE_LETTER.pattern}+")
_LONGEST_NAME = 4


class Stretch(NamedTuple):
    """`kind` is what a dictionary takes it for. It is `titled` before an honorific."""

    text: str
    sound: str
    kind: Literal["person", "place"] | None
    titled: bool


def stretches(source: str, language: Language) -> dict[str, Stretch]:
    honorific = re.compile(language.honorific)
    found: dict[str, Stretch] = {}
    for start, end, reading, kind in _japanese(source) if language is JAPANESE else _any(source):
        text = source[start:end]
        if not (honorific.search(text) or is_role(text)):
            titled = bool(honorific.match(source, end))
            found.setdefault(text, Stretch(text, sound(reading), kind, titled))
    return found


_Found = Iterator[tuple[int, int, str, Literal["person", "place"] | None]]


def _japanese(source: str) -> _Found:
    """Each noun, and each two that touch, since the dictionary splits a name that it lacks."""
    earlier = None
    for noun in nouns(source):
        yield noun
        if earlier and earlier.end == noun.start and not (earlier.kind and noun.kind):
            yield earlier.start, noun.end, earlier.reading + noun.reading, None
        earlier = noun


def _any(source: str) -> _Found:
    for run in _LETTERS.finditer(source):
        for start in range(*run.span()):
            for end in range(start + 1, min(start + _LONGEST_NAME, run.end()) + 1):
                yield start, end, source[start:end], None
