"""Finds the English words that may be names, and how each is used. It needs no parser."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ...schemas.persons import PERSON_OF
from .lines import ROLE_WORDS

_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+(?:(?:-|(?<=\bO)['’])[^\W\d_]+)*")
_HONORIFIC = re.compile("-(?:san|kun|chan|sama|sensei|senpai|dono|ssi)$", re.I)
_TITLE = re.compile(r"\b(?:Mr|Mrs|Ms|Mx|Miss|Dr|Uncle|Aunt|Sir|Lady|Lord|Professor)\.? \Z", re.I)
_PLACE_OR_THING = re.compile(r"\b(?:in|into|near|the|an?|(?:go|goes|going|went|back) to) \Z", re.I)
_WITHIN_SENTENCE = re.compile(r"[a-z,] \Z")
_NEVER_NAMES = frozenset(
    """a an the and but or so no not yes oh ah eh hey hi ok okay well do don is are was were to in
    on at of for if as by go can this that there what why how who when where then now""".split()
)


@dataclass
class Usage:
    """The lines that have a word, and how often it is used in each way."""

    lines: list[int] = field(default_factory=list)
    within_sentence: int = 0
    titled: int = 0
    as_place_or_thing: int = 0


def capitalised_words(translations: Sequence[str]) -> dict[str, Usage]:
    """Without those that only open sentences and are elsewhere in lower case."""
    found: dict[str, Usage] = {}
    lower = set()
    for number, text in enumerate(translations):
        lower.update(word for word in _WORD.findall(text) if word.islower() and not text.islower())
        for word, match in _candidates(text):
            usage = found.setdefault(word, Usage())
            before = text[max(0, match.start() - 12) : match.start()]
            if usage.lines[-1:] != [number]:
                usage.lines.append(number)
            usage.titled += bool(_TITLE.search(before) or _HONORIFIC.search(match[0]))
            usage.within_sentence += bool(_WITHIN_SENTENCE.search(before))
            usage.as_place_or_thing += bool(_PLACE_OR_THING.search(before))
    return {
        word: usage
        for word, usage in found.items()
        if usage.within_sentence or usage.titled or word.lower() not in lower
    }


def adjacent_words(text: str) -> Iterator[tuple[str, str]]:
    """Each two such words with only a space between them."""
    for (one, left), (other, right) in pairwise(_candidates(text)):
        if text[left.start() : right.start()].lower() == f"{one.lower()} ":
            yield one, other


def _candidates(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    for match in _WORD.finditer(text):
        word = _HONORIFIC.sub("", match[0])
        low = word.lower()
        is_common = low in _NEVER_NAMES or low in PERSON_OF or low in ROLE_WORDS
        if word[0].isupper() and len(word) > 1 and not is_common:
            yield word.title() if word.isupper() else word, match
