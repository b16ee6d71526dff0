"""Gathers what is known about each placeholder: its line and the lines before it, analysed."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..engine.gender import stated_genders
from .syntax import Parser, Sentence
from .task import Direction, Gap, Language, TaskLine, lemma_and_tag

CONTEXT_LINES = 4


class Analysed(NamedTuple):
    """A line's parsed source, and for each target token its lemma, tag and gender."""

    source: Sentence
    lemmas: Sequence[str]
    """In lower case. A placeholder is "_"."""
    tags: Sequence[str]
    genders: Sequence[str]
    """Masc, Fem or Neut for a noun, and "" for any other token."""
    aligned: Sequence[Sequence[int]]
    """For each source token, its target tokens."""


class Case(NamedTuple):
    gap: Gap
    line: Analysed
    before: Sequence[Analysed]
    """Earlier lines of the document, nearest first."""

    @property
    def pronoun(self) -> str:
        return self.line.source[self.gap.source].form.lower()


def find_cases(
    lines: Sequence[TaskLine],
    direction: Direction,
    parser: Callable[[Language], Parser] = Parser,
) -> list[Case]:
    """A case for each placeholder, in order. Only the lines that they need are parsed."""
    gaps = {at: found for at, line in enumerate(lines) if (found := line.gaps)}
    windows = {at: _window(lines, at) for at in gaps}
    needed = {at: lines[at] for window in windows.values() for at in window}
    parses = parser(direction.source).parse(line.source for line in needed.values())
    tagged = (lemma_and_tag(token) for line in needed.values() for token in line.target)
    nouns = sorted({lemma for lemma, tag in tagged if tag == "NOUN"})
    genders = parser("de").genders(nouns) if direction.target == "de" else _english_genders(nouns)
    analysed = {at: _analysed(line, parses[line.source], genders) for at, line in needed.items()}
    return [
        Case(gap, analysed[at], [analysed[earlier] for earlier in windows[at][1:]])
        for at, found in gaps.items()
        for gap in found
    ]


def _window(lines: Sequence[TaskLine], at: int) -> range:
    first = at
    while first > max(0, at - CONTEXT_LINES) and lines[first - 1].doc_id == lines[at].doc_id:
        first -= 1
    return range(at, first - 1, -1)


def _english_genders(nouns: Sequence[str]) -> dict[str, str]:
    names: dict[tuple[str, ...], str] = {("he",): "Masc", ("she",): "Fem"}
    return {noun: names.get(stated_genders(noun), "Neut") for noun in nouns}


def _analysed(line: TaskLine, source: Sentence, genders: Mapping[str, str]) -> Analysed:
    tokens = [lemma_and_tag(token) for token in line.target]
    for gap in line.gaps:
        tokens[gap.target] = "_", "_"
    aligned: list[list[int]] = [[] for _ in source]
    for s, t in sorted(line.links):
        aligned[s].append(t)
    return Analysed(
        source,
        [lemma.lower() for lemma, _ in tokens],
        [tag for _, tag in tokens],
        [genders[lemma] if tag == "NOUN" else "" for lemma, tag in tokens],
        aligned,
    )
