"""Tells which pronouns refer to the people that a cast declares. See docs/reference/cast.md.

A declaration overrides every other safeguard, so a pronoun is given to a person only when nobody
else nearby is a likely referent.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ...schemas.cast import Member
from ...schemas.persons import Person
from ...schemas.records import Excerpt, Line
from ...schemas.settings import MAX_CONTEXT_LINES
from ..gender import OTHER_GENDER
from ..languages import JAPANESE
from ..rewriter import Mention, Reading
from ..rewriter.referents import are_distinct, binder, governing_verb, local_subject, tied_to_noun
from ..rewriter.syntax import SUBJECT_DEPS, Word
from ..sentences import Extent
from .people import Candidate, CastNames

# How far beyond a name to look for another, when the pronoun may well be someone else's.
_DOUBT_SENTENCES = 3

_THIRD_PERSON = re.compile(r"\b(he|him|his|she|her|hers|they|them|their|(him|her)self)\b", re.I)
_OTHERS_IN_SOURCE = re.compile(JAPANESE.other_people)
_TOPIC_IN_SOURCE = re.compile(JAPANESE.topic)


@dataclass(frozen=True, slots=True)
class _Sentence:
    """`topics` are its pronouns that are subjects, or that own one, as in "her father was"."""

    people: list[Candidate]
    topics: set[Person]


class Resolver:
    """Answers for the lines of one excerpt."""

    def __init__(
        self, members: Sequence[Member], excerpt: Excerpt, read: Callable[[str], Reading]
    ) -> None:
        self._names = CastNames(members)
        self._lines = excerpt.with_context
        self._first_line = excerpt.opening[:1]
        self._read = read

    def may_apply(self, extent: Extent, text: str) -> bool:
        """A test without a parse, for a sentence in which the model proposes nothing."""
        return bool(_THIRD_PERSON.search(text)) and self._is_anyone_named(extent)

    def person(
        self,
        mention: Mention,
        reading: Reading,
        extent: Extent,
        index: int,
        proposed: Person | None,
    ) -> Person | None:
        """The declared pronoun of whomever a mention in line `index` refers to, if known.

        `proposed` is the model's wish. Without it, "I", "you", "we" and "it" are left alone, as
        they may well be right beside a name.
        """
        assumed: Person | None = mention.person if mention.person in OTHER_GENDER else proposed
        if assumed not in OTHER_GENDER:
            assumed = None
        if not (assumed or "they" in (mention.person, proposed)) or not self._is_anyone_named(
            extent
        ):
            return None
        line = self._lines[index]
        member = self._replaced_name(mention, reading, line)
        if member is None and assumed:
            member = self._antecedent(mention, reading, extent, line.source or "", assumed)
        if member is None or (line.speaker in member.names and not mention.voice.quote):
            return None
        # "He likes her": one sentence's two genders are two people.
        genders = {m.person for m in reading.mentions if m.word.sentence == mention.word.sentence}
        return (
            None if member.person != mention.person and {"he", "she"} <= genders else member.person
        )

    def _is_anyone_named(self, extent: Extent) -> bool:
        own = self._lines[extent.seen.start : extent.seen.stop]
        return any(map(self._names.occurs_in, (*own, *self._lines_before(extent))))

    def _lines_before(self, extent: Extent) -> list[Line]:
        """Nearest first. The document's first line, which names a biography's subject, is last."""
        start = extent.seen.start
        window = self._lines[max(0, start - MAX_CONTEXT_LINES) : start]
        return [*reversed(window), *(self._first_line if start > MAX_CONTEXT_LINES else ())]

    def _replaced_name(self, mention: Mention, reading: Reading, line: Line) -> Member | None:
        """The source has the person as its subject, and the translation this pronoun instead."""
        members = self._names.unnamed_subject(line, self._names.people(reading))
        if len(members) != 1 or _OTHERS_IN_SOURCE.search(line.source or ""):
            return None
        subjects = [word for word in reading.words if word.dep in SUBJECT_DEPS]
        if not subjects or any(word.tag == "NNP" for word in subjects):
            return None
        first = next((m for m in reading.mentions if m.word is subjects[0]), None)
        return members[0] if first and mention in reading.referent(first) else None

    def _antecedent(
        self, mention: Mention, reading: Reading, extent: Extent, source: str, assumed: Person
    ) -> Member | None:
        """Walks back a sentence at a time to the nearest that has someone the mention could be.

        `assumed` is the "he" or "she" that the translator or the model believes in.
        """
        owner = binder(mention)
        leaders = (m for m in reading.mentions if m.word is owner and m.person == mention.person)
        mention = next(leaders, mention)
        word, people = mention.word, self._names.people(reading)
        if noun := tied_to_noun(mention):
            return _sole_member([candidate for candidate in people if candidate.word is noun])
        if governing_verb(word) and local_subject(word).low in ("he", "she"):
            return None
        excluded = [candidate for candidate in people if _excludes(candidate.word, mention)]
        barred = {member for candidate in excluded for member in candidate.members}
        earlier = [
            candidate
            for candidate in people
            if candidate not in excluded
            and (candidate.word.index < word.index or candidate.word is owner)
        ]
        # A Japanese sentence with no topic of its own goes on with the last one.
        spelt_out = JAPANESE.pronouns.overt(source)
        has_topic = spelt_out & {"he", "she", "they"} or _TOPIC_IN_SOURCE.search(source)
        continues = mention.role != "object" and not has_topic

        def candidates(sentence: _Sentence) -> list[Candidate]:
            found = [f for f in sentence.people if barred.isdisjoint(f.members)]
            found = [f for f in found if f.members or f.could_be(assumed)]
            own = all(f in earlier and f.word.sentence == word.sentence for f in found)
            if not continues or (own and assumed not in sentence.topics):
                return found
            return _prominent(found, sentence.topics, assumed)

        sentences = self._look_back(earlier, reading, word, extent)
        nearest = next((found for sentence in sentences if (found := candidates(sentence))), [])
        member = _sole_member(nearest)
        if member is None or member.person == assumed:
            return member
        # The declaration would overrule the translator, who may have had someone earlier in mind.
        doubtful = mention.role == "object" or assumed in spelt_out
        at_hand = nearest[0] in earlier and nearest[0].word.sentence == word.sentence
        reach = _DOUBT_SENTENCES if doubtful else 0 if at_hand and mention.role == "subject" else 1
        rivals = (f for sentence in islice(sentences, reach) for f in candidates(sentence))
        if any(rival.could_be(assumed) and (rival.members or doubtful) for rival in rivals):
            return None
        return member

    def _look_back(
        self, earlier: Sequence[Candidate], reading: Reading, word: Word, extent: Extent
    ) -> Iterator[_Sentence]:
        yield from _sentences(earlier, reading, word)
        for line in self._lines_before(extent):
            if line.skip_reason or not (past := self._read(line.translation or "")).words:
                continue
            people = self._names.people(past)
            # A translator drops names, and spells them in ways that the cast does not foresee.
            if members := self._names.unnamed_subject(line, people):
                subject = next((w for w in past.words if w.dep in SUBJECT_DEPS), past.words[0])
                respelt = Candidate(subject) if subject.tag == "NNP" else None
                people = [*(f for f in people if f != respelt), Candidate(subject, members)]
            yield from _sentences(people, past, past.words[-1])


def _sentences(people: Sequence[Candidate], reading: Reading, last: Word) -> Iterator[_Sentence]:
    """From the sentence of `last` back to the first."""
    for number in range(last.sentence, -1, -1):
        topics: set[Person] = {
            mention.person
            for mention in reading.mentions
            if mention.word.sentence == number
            and mention.word.index < last.index
            and (mention.role == "subject" or _owns_subject_of_copula(mention))
        }
        yield _Sentence([f for f in people if f.word.sentence == number], topics)


def _owns_subject_of_copula(mention: Mention) -> bool:
    owned = mention.word.head
    return mention.role == "determiner" and owned.dep == "nsubj" and bool(owned.head.child("attr"))


def _prominent(people: list[Candidate], topics: set[Person], assumed: Person) -> list[Candidate]:
    """Those of a sentence who could be its topic, or take that place from its subject."""
    leads = [f for f in people if f.word.dep in SUBJECT_DEPS and not f.word.child("poss")]
    if not leads and assumed in topics:
        # "He studied under Ken. He died": the topic carries on, and Ken is passed over.
        return []
    if leads or topics & {"he", "she"}:
        return [f for f in people if f in leads or _is_argument(f.word)]
    return people


def _is_argument(word: Word) -> bool:
    """Ken is one in "met Ken" and "went with Ken", and not in "the daughter of Ken"."""
    while word.dep == "conj" and not word.head.is_verb:
        word = word.head
    if word.dep == "pobj":
        return word.head.head.is_verb
    return word.head.is_verb and not word.head.child("attr")


def _sole_member(people: Sequence[Candidate]) -> Member | None:
    members = {member for candidate in people for member in candidate.members}
    return members.pop() if len(members) == 1 and all(f.members for f in people) else None


def _excludes(name: Word, mention: Mention) -> bool:
    """In "Aki saw him" and "Aki and he", the pronoun is not Aki."""
    word = mention.word
    if name.sentence != word.sentence:
        return False
    if mention.role == "subject":
        joined = word.head is name or name.head is word
        return joined or (name.index > word.index and word.head in name.ancestors())
    return are_distinct(name, word)
