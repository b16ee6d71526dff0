"""Mends a sentence that disagrees with itself, such as "She ought to explain it himself"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from ...schemas.persons import FORMS, PERSON_OF, Person
from ...schemas.records import Verdict
from ..gender import FEMALE_NOUNS, MALE_NOUNS, OTHER_GENDER, PEOPLE_NOUNS, stated_genders
from ..languages import JAPANESE
from ..languages.people import JAPANESE_PEOPLE
from ..rewriter import Declined, Mention, Reading
from ..rewriter.lexicon import BE
from ..rewriter.referents import binder, is_tied
from ..rewriter.spelling import pronoun, splices_for
from ..rewriter.syntax import SUBJECT_DEPS, Word
from .proposals import Proposal, proposal_for

_SINGULAR: tuple[Person, ...] = ("I", "you", "he", "she")
_BOUND = re.compile(r"\b(?:(my|your|him|her)self|(his|her)\s+own)\b")
_ONESELF = re.compile(JAPANESE_PEOPLE.oneself)
_SAME_SUBJECT = re.compile(JAPANESE_PEOPLE.same_subject)
_NEW_SUBJECT = re.compile(JAPANESE_PEOPLE.new_subject)
# After these, a reflexive may be anyone's: "people like myself".
_LOOSE = ("like", "than", "as", "but", "except", "including", "besides", "between", "with")
_LINKS = ("and", "where", "then", "before", "after")


def may_disagree(text: str, source: str) -> bool:
    """A test without a parse, which nearly every right sentence fails."""
    text = text.lower()
    for bound in _BOUND.finditer(text):
        person, before = PERSON_OF[bound[1] or bound[2]], text[: bound.start()]
        earlier = {PERSON_OF.get(word) for word in re.findall("[a-z]+", before)}
        if person not in earlier and (
            earlier.intersection(_SINGULAR) or OTHER_GENDER.get(person) in stated_genders(before)
        ):
            return True
    return "she" in text and {"he", "she"} <= {*re.findall("[a-z]+", text)} and _one_subject(source)


class Mismatches:
    """Those among the `mentions` of one sentence. `judged` has its verdicts, by their offset."""

    def __init__(
        self,
        reading: Reading,
        mentions: Sequence[Mention],
        source: str,
        judged: Mapping[int, Verdict],
    ) -> None:
        self._reading, self._source, self._judged = reading, source, judged
        self._mention_of = {mention.word: mention for mention in mentions}
        self._strays = [(m, host) for m in mentions if (host := self._host_of_stray(m))]
        subjects = [m for m in mentions if m.role == "subject" and m.person in OTHER_GENDER]
        self._chained = [
            (one, other)
            for one, other in pairwise(subjects)
            if _are_chained(one.word, other.word) and _one_subject(source)
        ]

    def is_chained(self, mention: Mention, anchor: Mention) -> bool:
        """Whether the source has one subject for the clauses of these two."""
        return (mention, anchor) in self._chained or (anchor, mention) in self._chained

    def with_subjects(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        """Adds a proposal for each subject that is the odd one out, in place of the judge's."""
        added = [*self._for_hosts(), *self._for_chains()]
        starts = {proposal.start for proposal in added}
        for pair in self._chained:
            # The judge's wish to swap the other subject would only turn the mismatch round.
            if starts & (both := {self._reading.offset(mention.word) for mention in pair}):
                starts |= both
        kept = (p for p in proposals if p.start not in starts or p.new not in OTHER_GENDER)
        return [*added, *kept]

    def with_reflexives(self, decided: Sequence[Proposal]) -> list[Proposal]:
        """Makes each stray reflexive agree with its subject, as the applied edits leave that."""
        result = list(decided)
        for stray, host in self._strays:
            at, subject = self._reading.offset(stray.word), self._reading.offset(host)
            leader = next((p for p in result if p.applied and p.changes(subject)), None)
            new = leader.new if leader else _person_of(host)
            if not new or any(p.applied and p.changes(at) for p in result):
                continue
            try:
                splices = splices_for({stray.word: pronoun(new, stray.role)}, self._reading.plain)
            except Declined:
                continue
            if leader:
                ordered = sorted((*leader.splices, *splices), key=lambda splice: splice.start)
                mended = replace(leader, splices=ordered)
            else:
                mended = proposal_for(stray, self._reading, new, 1.0, "agreement")
                mended = replace(mended, splices=splices, applied=True)
            # A suggestion for either word would bring the mismatch back.
            result = [
                p for p in result if not (p.start == at or p.changes(at) or p.changes(subject))
            ]
            result.append(mended)
        return result

    def _host_of_stray(self, mention: Mention) -> Word | None:
        """The subject of a reflexive or of "his own", if it has another person."""
        word = mention.word
        if mention.person not in _SINGULAR or mention.role == "subject" or not is_tied(mention):
            return None
        if mention.role == "determiner" and not (
            mention.person in OTHER_GENDER and _ONESELF.search(self._source)
        ):
            return None
        host = binder(mention)
        person = _person_of(host)
        if person in (None, mention.person) or host.speaker != word.speaker or host.child("conj"):
            return None
        if host.index > word.index or word.low == "yourselves":
            return None
        is_pronoun = host in self._mention_of and self._mention_of[host].role == "subject"
        if not is_pronoun and (host.low in PERSON_OF or mention.person not in OTHER_GENDER):
            return None
        phrase = word.head if mention.role == "determiner" else word
        if not _belongs_to(phrase, host):
            return None
        # Anyone else in the sentence may be its owner: "I met the king himself".
        others = (w for w in word.preceding() if w is not host and w.head is not host)
        if any(PERSON_OF.get(w.low) == mention.person or _may_be_someone(w) for w in others):
            return None
        return host

    def _for_hosts(self) -> Iterator[Proposal]:
        for stray, host in self._strays:
            if subject := self._mention_of.get(host):
                spelt_out = JAPANESE.pronouns.overt(self._source)
                own, other = (
                    (person in spelt_out, self._odds(subject, person))
                    for person in (subject.person, stray.person)
                )
                confidence = 1.0 if other[0] else other[1] / (other[1] + own[1] or 1)
                if other > own:
                    yield proposal_for(
                        subject, self._reading, stray.person, confidence, "agreement"
                    )

    def _for_chains(self) -> Iterator[Proposal]:
        """Two subjects that must be one person: the judge's odds for both say which."""
        for one, other in self._chained:
            first, second = (
                self._odds(one, mention.person) * self._odds(other, mention.person)
                for mention in (one, other)
            )
            if one.person != other.person and first != second:
                kept, odd = (one, other) if first > second else (other, one)
                confidence = max(first, second) / (first + second)
                yield proposal_for(odd, self._reading, kept.person, confidence, "agreement")

    def _odds(self, mention: Mention, person: Person) -> float:
        verdict = self._judged.get(self._reading.offset(mention.word))
        return float(verdict.probabilities.get(person, 0.0)) if verdict else 0.0


def _one_subject(source: str) -> bool:
    """Whether the source chains its clauses, with no subject and no sign that it changes."""
    return bool(_SAME_SUBJECT.search(source)) and not _NEW_SUBJECT.search(source)


def _are_chained(one: Word, other: Word) -> bool:
    """As in "she moved, and he opened" or "where he opened", and not in "she said he opened"."""
    if one.sentence != other.sentence or one.speaker != other.speaker:
        return False
    link = other.before_adverbs() if other.prev.low not in _LINKS else other.prev
    between = (word for word in one.following() if word.index < other.index)
    return link.low in _LINKS and not any(
        PERSON_OF.get(word.low) == PERSON_OF[other.low] != PERSON_OF[one.low]
        or word.dep in SUBJECT_DEPS
        or word.low in MALE_NOUNS | FEMALE_NOUNS
        for word in between
    )


def _belongs_to(phrase: Word, subject: Word) -> bool:
    """Whether a phrase is in the subject's own clause, as an object or for emphasis."""
    if phrase.dep == "conj" or phrase.child("conj") or phrase.prev.low in _LOOSE:
        return False
    verb = phrase.head
    if phrase.dep == "pobj":
        if verb.low in _LOOSE or (verb.low != "by" and phrase.low in FORMS["I"] + FORMS["you"]):
            return False  # "Send it to myself" is only formal.
        verb = verb.head
    elif phrase.dep == "appos":
        verb = verb.head
    elif phrase.dep not in ("dobj", "dative", "npadvmod"):
        return False
    while verb.dep in ("xcomp", "conj", "acomp") and not verb.subject:
        verb = verb.head
    return verb.subject is subject and not (verb.low in BE and verb.child("attr"))


def _may_be_someone(word: Word) -> bool:
    is_object = word.dep in ("dobj", "dative", "pobj", *SUBJECT_DEPS)
    return is_object and (
        word.tag == "NNP"
        or (word.is_noun and word.next.low.endswith("self"))
        or (word.is_noun and word.dep == "dative")
        or word.low in MALE_NOUNS | FEMALE_NOUNS | PEOPLE_NOUNS
    )


def _person_of(subject: Word) -> Person | None:
    if subject.tag == "NN" and subject.low in MALE_NOUNS | FEMALE_NOUNS:
        return "he" if subject.low in MALE_NOUNS else "she"
    person = PERSON_OF.get(subject.low)
    return person if person in _SINGULAR else None
