"""Gives a declared person the right title: "Mr. Aki" becomes "Ms. Aki"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...schemas.persons import Person
from ..languages import language_of
from ..languages.people import PEOPLE_WORDS, in_any_people_words
from ..rewriter import Declined, Reading
from .names import TITLE_OF, CastNames, compact
from .people import Candidate, people_in
from .proposals import Proposal

_TITLES: dict[Person | None, str] = {"he": "Mr", "she": "Ms", "they": "Mx"}
_RELATIVE = re.compile(in_any_people_words("relative"))


def has_wrong_title(candidate: Candidate) -> bool:
    stated = TITLE_OF.get(candidate.title.low.rstrip("."))
    return stated is not None and all(member.person != stated for member in candidate.members)


def is_translators_guess(candidate: Candidate, names: CastNames, source: str) -> bool:
    """Whether a wrong title only renders さん, and is not that of a relative of the same name."""
    title = candidate.title
    if len(candidate.members) != 1 or not candidate.exact or _RELATIVE.search(source):
        return False
    joint = title.prev.low in ("and", "&") and title.prev.prev.low.rstrip(".") in TITLE_OF
    if joint or title.low.rstrip(".") not in ("mr", "ms", "miss"):
        return False
    (member,) = candidate.members
    source = compact(source)
    ends = [found.end for found in names.in_source(source) if member in found.members]
    # 王先生 is "Mr. Wang" in Chinese, whatever the cast says of another Wang.
    words = PEOPLE_WORDS[language.code if (language := language_of([source])) else "zh"]
    stated = words.titles[TITLE_OF[title.low.rstrip(".")]]
    return not member.ja or any(not re.match(stated, source[end:]) for end in ends)


def title_proposals(reading: Reading, names: CastNames, source: str) -> Iterator[Proposal]:
    people = people_in(reading, names, addressed=True)
    for candidate in filter(has_wrong_title, people):
        if not is_translators_guess(candidate, names, source):
            continue
        title, (member,) = candidate.title, candidate.members
        # "Mr. Tanaka met Ms. Tanaka" has two people.
        namesakes = (other for other in people if member in other.members and other.title)
        if not member.person or member.person not in _TITLES:
            continue
        if not all(map(has_wrong_title, namesakes)):
            continue
        old, new = title.text.rstrip("."), _TITLES[member.person]
        new = new.upper() if old.isupper() else new.lower() if old.islower() else new
        new += "." * (old.lower() == "miss")
        try:
            splice = reading.plain.splice(title.start, title.start + len(old), new)
        except Declined:
            continue
        place, stated = (splice.start, splice.end), TITLE_OF[old.lower()]
        yield Proposal(*place, stated, member.person, 1.0, "cast", True, [splice], member.name)


def with_titles(decided: Sequence[Proposal], titles: Sequence[Proposal]) -> list[Proposal]:
    """A title and a pronoun of the same person are one edit."""
    result = list(decided)
    for title in titles:
        for index, other in enumerate(result):
            if other.applied and (other.reason, other.note) == ("cast", title.note):
                splices = sorted((*other.splices, *title.splices), key=lambda splice: splice.start)
                result[index] = replace(other, splices=splices)
                break
        else:
            result.append(title)
    return result
