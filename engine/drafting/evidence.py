"""What a text shows of each person's gender.

The translation's own pronouns are no evidence, since they are what is to be repaired.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...schemas.persons import Person
from ..editing.names import TITLE_OF
from ..gender import FEMALE_NOUNS, MALE_NOUNS, OTHER_GENDER
from ..languages import Language
from ..languages.people import PEOPLE_WORDS, PeopleWords
from .appearances import Appearances, Naming
from .lines import LabelledLine

# A gender needs this many points, and so many times the other's.
_ENOUGH, _LEAD = 2, 4

_NOUNS = "|".join(sorted(filter(str.isalpha, (MALE_NOUNS | FEMALE_NOUNS) - {*TITLE_OF})))
_NOUN_BEFORE = re.compile(rf"\b({_NOUNS}) \Z", re.I)
_NOUN_AFTER = re.compile(
    rf"(?: is| was|['’]s) (?:an?|the|my|your|his|her|our) (?:(?!of |for |to |with )\w+ ){{0,2}}"
    rf"({_NOUNS})(?:[.,!]| of | who |$)",
    re.I,
)
_OPENS_CLAUSE = re.compile(r"(?:^|[.,!?\"“] ?|\b(?:and|but|that) )(?:[A-Z]\w+\.? )?\Z")
_TITLE_BEFORE = re.compile(rf"\b({'|'.join(TITLE_OF)})\.? \Z", re.I)
_QUOTED = re.compile("「[^」]*」(?=[とっ])|『[^』]*』")
_MOST_QUOTED = 3


class Kind(NamedTuple):
    """A line of this kind counts `points`, and all of them together at most `most`."""

    wording: str
    points: int
    most: int


_DESCRIBED = Kind("called {}", 2, 1000)
_SPEECH = Kind("says {}", 2, 1000)
_LIKELY_SPEECH = Kind("says {}", 1, 2)
_LIKELY_TITLE = Kind("called {}", 1, 2)
_PRONOUN = Kind("followed by {}", 1, 2)
# ちゃん is also for boys, and a translator's "Mr." is mostly a guess at さん.
_HINT = Kind("called {}", 1, 1)
_TRANSLATED = Kind("translated {}", 1, 1)


class Sign(NamedTuple):
    person: Person
    kind: Kind
    words: str


def signs_of(
    person: Appearances, lines: Sequence[LabelledLine], language: Language
) -> Counter[Sign]:
    """Each with the number of lines that have it."""
    words = PEOPLE_WORDS[language.code]
    found = {(n.line, sign) for n in person.namings for sign in _around_name(n, words)}
    for number in person.speaks:
        said = _QUOTED.sub("", lines[number].source)
        found.update((number, sign) for sign in _matching(words.speech, "{}", said, _SPEECH))
        likely = _matching(words.likely_speech, "{}", said, _LIKELY_SPEECH)
        found.update((number, sign) for sign in likely)
    return Counter(sign for _, sign in sorted(found))


def gender_shown(signs: Counter[Sign]) -> Person | None:
    by_kind: Counter[tuple[Person, Kind]] = Counter()
    for sign, count in signs.items():
        by_kind[sign.person, sign.kind] += count * sign.kind.points
    points: Counter[Person] = Counter()
    for (person, kind), total in by_kind.items():
        points[person] += min(total, kind.most)
    for person, total in points.items():
        # One hint to the contrary, such as a "Mr.", does not outweigh a sure sign.
        is_sure = any(s.person == person and s.kind.points > 1 for s in signs)
        if total >= _ENOUGH and total >= _LEAD * (points[OTHER_GENDER[person]] - is_sure):
            return person
    return None


def in_words(signs: Counter[Sign]) -> str:
    """Such as "she: says あたし (12), called sister; he: translated Mr."."""
    quoted: dict[Person, list[str]] = {}
    for sign, count in sorted(signs.items(), key=lambda item: (-item[0].kind.points, -item[1])):
        text = sign.kind.wording.format(sign.words) + f" ({count})" * (count > 1)
        quoted.setdefault(sign.person, []).append(text)
    return "; ".join(f"{p}: {', '.join(texts[:_MOST_QUOTED])}" for p, texts in quoted.items())


def _around_name(naming: Naming, words: PeopleWords) -> Iterator[Sign]:
    before, after = naming.before, naming.after
    if naming.in_source:
        yield from _matching(words.titles, r"\A{}", after, _DESCRIBED)
        yield from _matching(words.descriptions, r"{}\Z", before, _DESCRIBED)
        yield from _matching(words.likely_titles, r"\A{}", after, _LIKELY_TITLE)
        yield from _matching(words.faint_titles, r"\A{}", after, _HINT)
        yield from _matching(words.resumptions, r"\A{}", after, _PRONOUN)
        return
    if title := _TITLE_BEFORE.search(before):
        yield Sign(TITLE_OF[title[1].lower()], _TRANSLATED, title[0].strip())
    described = _OPENS_CLAUSE.search(before) and _NOUN_AFTER.match(after)
    # In "the girl Ken loves", the noun is someone else.
    introduced = not re.search(r"\b(?:the|an?|that) (?:\w+ ){1,2}\Z", before, re.I)
    for noun in filter(None, (described, _NOUN_BEFORE.search(before) if introduced else None)):
        yield Sign("he" if noun[1].lower() in MALE_NOUNS else "she", _DESCRIBED, noun[1].lower())


def _matching(patterns: Mapping[Person, str], frame: str, text: str, kind: Kind) -> Iterator[Sign]:
    """A sign's words are its pattern's last group, or else all that it matches."""
    for person, pattern in patterns.items():
        if found := re.search(frame.format(f"(?:{pattern})"), text):
            yield Sign(person, kind, found[found.lastindex or 0])
