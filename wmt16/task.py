"""The task's two directions, and a line of its five-column files."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Language = Literal["de", "en"]
DirectionName = Literal["de-en", "en-de"]

OTHER = "OTHER"
NONE = "NONE"
"""Stands among the removed words where the translation has no word for the pronoun."""
PLACEHOLDER = "REPLACE_"
# The words that the task's official scorer counts as another class.
_FOLDED = {
    **dict.fromkeys(["ça", "ca", "ç'"], "cela"),
    "c'": "ce",
    "that": "this",
    "those": "these",
    NONE: OTHER,
}

Link = tuple[int, int]
"""A source token's position, and that of a target token aligned to it."""


@dataclass(frozen=True)
class Direction:
    source: Language
    target: Language
    source_pronouns: tuple[str, ...]
    target_pronouns: tuple[str, ...]

    @property
    def classes(self) -> tuple[str, ...]:
        return (*self.target_pronouns, OTHER)

    def class_of(self, word: str) -> str:
        label = folded(word.lower())
        return label if label in self.target_pronouns else OTHER


DIRECTIONS: dict[DirectionName, Direction] = {
    "de-en": Direction(
        "de",
        "en",
        ("er", "sie", "es"),
        ("he", "she", "it", "they", "you", "this", "these", "there"),
    ),
    "en-de": Direction("en", "de", ("it", "they"), ("er", "sie", "es", "man")),
}


class Gap(NamedTuple):
    """The positions of a placeholder's source pronoun, and of the placeholder itself."""

    source: int
    target: int


@dataclass(frozen=True, slots=True)
class TaskLine:
    """`classes` and `removed` have an item for each placeholder, or none if they are hidden."""

    classes: tuple[str, ...]
    removed: tuple[str, ...]
    source: tuple[str, ...]
    target: tuple[str, ...]
    links: tuple[Link, ...]
    doc_id: str | None = None

    @property
    def gaps(self) -> list[Gap]:
        return [
            Gap(int(number), at)
            for at, token in enumerate(self.target)
            if token.startswith(PLACEHOLDER) and (number := token[len(PLACEHOLDER) :]).isdecimal()
        ]


def folded(label: str) -> str:
    """The class that a label counts as: "this" for "that"."""
    return _FOLDED.get(label, label)


def lemma_and_tag(token: str) -> tuple[str, str]:
    """The parts of `lemma|POS`. A placeholder or a plain word has the tag ""."""
    lemma, _, tag = token.rpartition("|")
    return (lemma, tag) if lemma else (token, "")
