"""Finds where each person speaks or is named."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...schemas.cast import Cast, Member
from ..editing.names import CastIndex, CastNames, compact, folded
from ..languages import JAPANESE, Language, language_of
from ..languages.people import PEOPLE_WORDS
from .lines import LabelledLine
from .pairing import find_people


class Naming(NamedTuple):
    """A name in line number `line`, with the text on either side."""

    line: int
    in_source: bool
    before: str
    name: str
    after: str


@dataclass
class Appearances:
    """`speaks` has line numbers."""

    member: Member
    speaks: list[int] = field(default_factory=list)
    namings: list[Naming] = field(default_factory=list)

    @property
    def named(self) -> list[int]:
        return list(dict.fromkeys(naming.line for naming in self.namings))

    @property
    def lines(self) -> set[int]:
        return {*self.speaks, *self.named}


def source_language(lines: Sequence[LabelledLine]) -> Language:
    return language_of(line.source for line in lines[:: len(lines) // 1000 + 1]) or JAPANESE


def appearances(lines: Sequence[LabelledLine], language: Language) -> list[Appearances]:
    """Of each person in the text, from the most frequent."""
    found = {member: Appearances(member) for member in find_people(lines, language)}
    names = CastIndex(Cast(tuple(found))).of(None)
    if names is None:
        return []
    used: Counter[str] = Counter()
    for number, line in enumerate(lines):
        for member in dict.fromkeys(m for label in line.speakers for m in names.speaker(label)):
            found[member].speaks.append(number)
        used.update(map(_key, line.speakers))
        for member, naming in _namings(number, line, names, language):
            found[member].namings.append(naming)
            used[_key(naming.name)] += 1

    def in_use(spellings: Sequence[str]) -> tuple[str, ...]:
        """From the commonest. A family name that never stands alone may be a relative's too."""
        ordered = sorted(spellings, key=lambda name: -used[_key(name)])
        return tuple(name for name in ordered if used[_key(name)]) or tuple(ordered[:1])

    people = [person for person in found.values() if person.lines]
    for person in people:
        member = person.member
        person.member = replace(member, en=in_use(member.en), ja=in_use(member.ja))
    return sorted(people, key=lambda person: -len(person.lines))


def _key(name: str) -> str:
    return compact(folded(name))


def _namings(
    number: int, line: LabelledLine, names: CastNames, language: Language
) -> Iterator[tuple[Member, Naming]]:
    source, english = compact(line.source), line.translation
    words = PEOPLE_WORDS[language.code]
    title = re.compile("|".join((language.honorific, *words.titles.values())))
    one_word = re.compile(language.one_word)
    for start, end, members in names.in_source(source):
        # 健 is not named in 健康.
        goes_on = one_word.match(source, end - 1) and not title.match(source, end)
        if not goes_on and not (start and one_word.match(source, start - 1)):
            yield members[0], Naming(number, True, source[:start], source[start:end], source[end:])
    for start, end, members in names.in_english(english):
        if english[start].isupper():
            parts = english[:start], english[start:end], english[end:]
            yield members[0], Naming(number, False, *parts)
