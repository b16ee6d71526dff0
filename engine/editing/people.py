"""Finds the people that a line names, who are the candidates for a pronoun's referent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...schemas.cast import Member
from ...schemas.persons import Person
from ..gender import FEMALE_NOUNS, MALE_NOUNS, PEOPLE_NOUNS
from ..languages import in_any_language
from ..rewriter import Reading
from ..rewriter.inflection import is_known_word
from ..rewriter.lexicon import word_set
from ..rewriter.syntax import NOTHING, Word
from .names import TITLE_OF, CastNames, compact

_HONORIFIC = re.compile(in_any_language("honorific"))
_SUBJECT_MARK = re.compile(in_any_language("subject_marker"))
_ONE_WORD = re.compile(in_any_language("one_word"))

_NOT_NAMES = word_set(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december japan japanese english tokyo kyoto osaka
    university school temple shrine castle company city province prefecture station period era war
    biography profile career life history summary overview"""
)
_PLACE_PREPOSITIONS = word_set("in at near into throughout during")
_MOTION = word_set("go goes went gone move moves moved come comes came return returned traveled")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A name or a noun for a person. `members` are the cast's people with this name, if any.

    A name is not `exact` after another that the cast lacks: "Kenji Tanaka" may not be its Tanaka.
    """

    word: Word
    members: tuple[Member, ...] = ()
    gender: Person | None = None
    title: Word = NOTHING
    exact: bool = True

    def could_be(self, person: Person) -> bool:
        if self.members:
            return any(member.person in (None, person) for member in self.members)
        return self.gender in (None, person)


class SourceSubject(NamedTuple):
    """A declared name that is a subject in the source. `rest` is the text after it."""

    members: tuple[Member, ...]
    rest: str


def people_in(reading: Reading, names: CastNames, addressed: bool = False) -> list[Candidate]:
    """A name that only calls to someone, as in "Aki, look", is left out unless `addressed`."""
    people: list[Candidate] = []
    declared: set[Word] = set()
    text = reading.plain.text
    for start, end, members in names.in_english(text):
        words = [word for word in reading.words if start <= word.start < end]
        # "Will" and "Mark" are names only with a capital, unless the line has none at all.
        if not words or (text[start:end].islower() and not text.islower()):
            continue
        head = words[-1]
        while head.dep == "compound" and head.head.tag == "NNP":
            head = head.head
        before = words[0].prev
        title = before.prev if before.text == "." else before
        title = title if title.low.rstrip(".") in TITLE_OF and not title.is_verb else NOTHING
        if not title and (head.is_verb or (head not in words and head.low in _NOT_NAMES)):
            continue
        exact = bool(title) or before in declared or not _is_part_of_name(before)
        declared.update((*words, head, *filter(None, [title])))
        if addressed or not _is_addressed(head):
            people.append(Candidate(head, members, title=title, exact=exact))
    for word in reading.words:
        if word not in declared and _is_someone(word) and not _describes(word, declared):
            titles = {word.low, *(child.low for child in word.all("compound"))}
            gender = "he" if titles & MALE_NOUNS else "she" if titles & FEMALE_NOUNS else None
            people.append(Candidate(word, (), gender))
    return people


def unnamed_subject(
    source: str, names: CastNames, people: Sequence[Candidate]
) -> SourceSubject | None:
    """The one declared name that is a subject in the source and is not among `people`."""
    source = compact(source)
    named = {member for candidate in people for member in candidate.members}
    subjects: dict[tuple[Member, ...], str] = {}
    for start, end, members in names.in_source(source):
        end = honorific.end() if (honorific := _HONORIFIC.match(source, end)) else end
        # 森 is not named in 青森.
        in_word = _ONE_WORD.fullmatch(source[max(0, start - 1) : start + 1])
        if _SUBJECT_MARK.match(source, end) and not in_word and named.isdisjoint(members):
            subjects.setdefault(members, source[end:])
    return SourceSubject(*subjects.popitem()) if len(subjects) == 1 else None


def _is_part_of_name(word: Word) -> bool:
    return word.dep == "compound" and word.tag == "NNP" and not is_known_word(word)


def _is_addressed(name: Word) -> bool:
    return name.dep in ("npadvmod", "intj") and "," in (name.prev.text, name.next.text)


def _describes(noun: Word, names: set[Word]) -> bool:
    """In "Aki, a teacher," and "Aki is a teacher", the noun brings in nobody new."""
    if noun.dep in ("attr", "oprd") or (noun.dep == "pobj" and noun.head.low == "as"):
        return noun.tag != "NNP" or noun.dep != "attr"
    if noun.dep == "conj":
        return noun.head.is_noun and noun.head not in names and _describes(noun.head, names)
    return (noun.dep == "appos" and noun.head in names) or noun.child("appos") in names


def _is_someone(word: Word) -> bool:
    if word.dep == "compound" or word.tag not in ("NN", "NNP"):
        return False
    if word.low in PEOPLE_NOUNS or word.low in MALE_NOUNS or word.low in FEMALE_NOUNS:
        return True
    # The tagger takes many Japanese names for common nouns.
    named = word.tag == "NNP" or (word.text.istitle() and not is_known_word(word))
    if not named or word.low in _NOT_NAMES or _is_addressed(word):
        return False
    if word.child("det").low in ("a", "an", "the"):
        return False
    if word.dep in ("appos", "conj") and word.head.tag == "NNP":
        return _is_someone(word.head)
    if word.dep != "pobj":
        return True
    preposition = word.head
    travels = preposition.low in ("to", "from") and preposition.head.low in _MOTION
    return not travels and preposition.low not in _PLACE_PREPOSITIONS
