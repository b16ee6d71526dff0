"""Finds the people that a line names, who are the candidates for a pronoun's referent."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ...schemas.cast import Member
from ...schemas.persons import Person
from ...schemas.records import Line
from ..gender import FEMALE_NOUNS, MALE_NOUNS
from ..languages import JAPANESE
from ..rewriter import Reading
from ..rewriter.inflection import is_known_word
from ..rewriter.lexicon import word_set
from ..rewriter.syntax import Word

_SUBJECT_MARK = re.compile(JAPANESE.subject_marker)
_ONE_WORD = re.compile(JAPANESE.one_word)

_PEOPLE = word_set(
    """person child baby kid friend teacher student pupil doctor nurse boss colleague manager
    president officer driver owner master servant guy stranger neighbor neighbour cousin partner
    customer client guest author writer leader emperor priest someone somebody lawyer captain
    chief director assistant secretary professor coach player soldier waiter clerk rival enemy
    dog cat"""
)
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
    """A name or a noun for a person. `members` are the cast's people with this name, if any."""

    word: Word
    members: tuple[Member, ...] = ()
    gender: Person | None = None

    def could_be(self, person: Person) -> bool:
        if self.members:
            return any(member.person == person for member in self.members)
        return self.gender in (None, person)


class CastNames:
    """The declared names of one document, ready to be searched for."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._english = _by_name(members, lambda member: map(_unaccented, member.en))
        self._japanese = _by_name(members, lambda member: map(_compact, member.ja))
        self._english_name = re.compile(rf"(?<!\w)(?:{_any_of(self._english)})(?!\w)", re.I)
        self._japanese_name = re.compile(f"({_any_of(self._japanese)})(?:{JAPANESE.honorific})?")

    def occurs_in(self, line: Line) -> bool:
        return bool(
            self._english_name.search(_unaccented(line.translation or ""))
            or self._japanese_name.search(_compact(line.source or ""))
        )

    def people(self, reading: Reading) -> list[Candidate]:
        people: list[Candidate] = []
        declared: set[Word] = set()
        text = reading.plain.text
        for name in self._english_name.finditer(_unaccented(text)):
            words = [word for word in reading.words if name.start() <= word.start < name.end()]
            members = self._english.get(name[0].lower())
            # "Will" and "Mark" are names only with a capital, unless the line has none at all.
            if not words or not members or (name[0].islower() and not text.islower()):
                continue
            head = words[-1]
            while head.dep == "compound" and head.head.tag == "NNP":
                head = head.head
            if head.is_verb or (head not in words and head.low in _NOT_NAMES):
                continue
            declared.update((*words, head))
            if not _is_addressed(head):
                people.append(Candidate(head, members))
        for word in reading.words:
            if word not in declared and _is_someone(word) and not _describes(word, declared):
                titles = {word.low, *(child.low for child in word.all("compound"))}
                gender = "he" if titles & MALE_NOUNS else "she" if titles & FEMALE_NOUNS else None
                people.append(Candidate(word, (), gender))
        return people

    def unnamed_subject(self, line: Line, people: Sequence[Candidate]) -> tuple[Member, ...]:
        """The one declared name that is a subject in the source and is not among `people`."""
        source = _compact(line.source or "")
        named = {member for candidate in people for member in candidate.members}
        subjects = {
            self._japanese[name[1]]
            for name in self._japanese_name.finditer(source)
            if _SUBJECT_MARK.match(source, name.end())
            # 森 is not named in 青森.
            and not _ONE_WORD.fullmatch(source[max(0, name.start() - 1) : name.start() + 1])
            and named.isdisjoint(self._japanese[name[1]])
        }
        return subjects.pop() if len(subjects) == 1 else ()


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
    if word.low in _PEOPLE or word.low in MALE_NOUNS or word.low in FEMALE_NOUNS:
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


def _by_name(
    members: Sequence[Member], names: Callable[[Member], Iterable[str]]
) -> dict[str, tuple[Member, ...]]:
    found: dict[str, tuple[Member, ...]] = {}
    for member in members:
        for name in {name.lower() for name in names(member)}:
            found[name] = (*found.get(name, ()), member)
    return found


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def _unaccented(text: str) -> str:
    """At the same offsets. Translators write both Ryō and Ryo."""
    return "".join(unicodedata.normalize("NFD", c)[0] if c < "\u0250" else c for c in text)


def _compact(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).lower().split())
