"""Tells which pronouns refer to the people that a cast declares. See docs/reference/cast.md.

A pronoun is certainly a person's only when nobody else could be meant, and the declaration then
outranks the judge. The nearest name that fits is otherwise a guess, which is left to a reviewer.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from ...schemas.cast import Member
from ...schemas.persons import Person
from ...schemas.records import Excerpt, Line
from ...schemas.settings import MAX_CONTEXT_LINES
from ..gender import OTHER_GENDER, stated_genders
from ..languages import JAPANESE, in_any_language
from ..languages.people import JAPANESE_PEOPLE, in_any_people_words
from ..rewriter import Declined, Mention, Reading
from ..rewriter.clashes import check_sense
from ..rewriter.referents import (
    THIRD_PERSONS,
    are_distinct,
    binder,
    governing_verb,
    local_subject,
    tied_to_noun,
)
from ..rewriter.syntax import SUBJECT_DEPS, Word
from ..sentences import Extent
from .names import TITLE_OF, CastNames, compact
from .people import Candidate, people_in, unnamed_subject
from .proposals import Proposal, proposal_for
from .titles import has_wrong_title, is_translators_guess, title_proposals

# A guess is recorded with the least confidence that any proposal has, and is never applied.
_GUESS_CONFIDENCE = 0.5
# How far beyond a name to look for another, when the pronoun may well be someone else's.
_DOUBT_SENTENCES = 3
# How many lines back a person is still on the speakers' minds.
_RECENT_LINES = 4

_MAY_CHANGE = re.compile(
    rf"\b(he|him|his|she|her|hers|they|them|their|(him|her)self|{'|'.join(TITLE_OF)})\b", re.I
)
_TALK = re.compile(r"[?!]|\b(?:I|(?i:me|my|you|your|we|our))\b")
_OTHERS_IN_SOURCE = re.compile(in_any_language("other_people"))
_TOPIC_IN_SOURCE = re.compile(in_any_language("topic"))
_SUBJECT_MARK = re.compile(in_any_language("subject_marker"))
_TOPIC_MARK = re.compile(JAPANESE_PEOPLE.topic_marker)
_NEW_SUBJECT = re.compile(JAPANESE_PEOPLE.new_subject)
_ONESELF = re.compile(in_any_people_words("oneself"))
_TOGETHER = re.compile(JAPANESE_PEOPLE.together)


@dataclass(frozen=True, slots=True)
class Ruling:
    """The declared person whom a mention refers to, for certain or at a guess."""

    name: str
    person: Person
    certain: bool

    def overrules(self, proposed: Person) -> bool:
        """A pack knows no singular "they", so its "he" or "she" yields even to a guess of one."""
        unknown = self.person not in OTHER_GENDER and proposed in OTHER_GENDER
        return proposed != self.person and (self.certain or unknown)


def with_rulings(
    proposals: Sequence[Proposal], rulings: Mapping[Mention, Ruling], reading: Reading
) -> list[Proposal]:
    """The cast's own proposals, and the judge's as the cast leaves them."""
    wishes = {proposal.start: proposal for proposal in proposals}
    own = []
    for mention, ruling in rulings.items():
        start = reading.offset(mention.word)
        wish = wishes.get(start)
        # Only the judge can say that an "I" or a "they" is one absent person. The cast says who.
        is_judges = wish is not None and wish.new in THIRD_PERSONS and not _is_gendered(mention)
        if wish and wish.new == ruling.person:
            wishes[start] = replace(wish, note=wish.note or ruling.name)
        elif wish and ruling.overrules(wish.new):
            if is_judges and ruling.person != mention.person:
                reason = wish.reason if ruling.certain else "cast_guess"
                wishes[start] = replace(wish, new=ruling.person, reason=reason, note=ruling.name)
            else:
                wishes[start] = replace(wish, reason="against_cast", note=ruling.name)
        if ruling.person != mention.person and not is_judges:
            rank = (1.0, "cast") if ruling.certain else (_GUESS_CONFIDENCE, "cast_guess")
            own.append(proposal_for(mention, reading, ruling.person, *rank, ruling.name))
    return [*own, *wishes.values()]


def _is_gendered(mention: Mention) -> bool:
    return mention.person in OTHER_GENDER


@dataclass(frozen=True, slots=True)
class _Sentence:
    """`topics` are its pronouns that are subjects, or that own one, as in "her father was"."""

    people: list[Candidate]
    topics: set[Person]


class Resolver:
    """Answers for the lines of one excerpt.

    `proof_only` is for a judge that has read the cast and the context itself. Only what a
    sentence's own words prove is then ruled on.
    """

    def __init__(
        self,
        names: CastNames,
        excerpt: Excerpt,
        read: Callable[[str], Reading],
        proof_only: bool = False,
    ) -> None:
        self._proof_only = proof_only
        self._names = names
        self._lines = excerpt.with_context
        self._first_line = excerpt.opening[:1]
        self._read = read
        self._names_anyone = cache(lambda line: bool(names.named_in(line)))

    def may_apply(self, extent: Extent, text: str) -> bool:
        """A test without a parse, for a sentence in which the judge proposes nothing."""
        return bool(_MAY_CHANGE.search(text)) and self._is_anyone_named(extent)

    def titles(self, reading: Reading, source: str) -> list[Proposal]:
        return list(title_proposals(reading, self._names, source))

    def ruling(
        self,
        mention: Mention,
        reading: Reading,
        extent: Extent,
        index: int,
        proposed: Person | None,
    ) -> Ruling | None:
        """Whom a mention in line `index` refers to, if that is a declared person.

        `proposed` is the judge's wish. Without it, "I", "you", "we" and "it" are left alone, as
        they may well be right beside a name.
        """
        assumed: Person | None = mention.person if _is_gendered(mention) else proposed
        if assumed not in OTHER_GENDER:
            assumed = None
        if not (assumed or "they" in (mention.person, proposed)):
            return None
        if not self._is_anyone_named(extent):
            return None
        line, people = self._lines[index], people_in(reading, self._names)
        source = self._source(extent)
        found = self._replaced_name(mention, reading, people, extent, line.source or "")
        if found is None and assumed:
            lead = _lead(mention, reading)
            if member := self._antecedent(lead, reading, people, extent, source, assumed):
                certain = _is_bound(lead, member, reading, people, source) or (
                    not self._proof_only
                    and self._is_only_candidate(member, lead, reading, people, extent, assumed)
                )
                found = member, certain
        if found is None:
            return None
        member, certain = found
        if member.person is None:
            return None
        if member in self._names.speaker(line.speaker) and not mention.voice.quote:
            return None
        if member.person != mention.person and _says_otherwise(mention, reading, member, source):
            return None
        own = [candidate for candidate in people if member in candidate.members]
        if any(
            has_wrong_title(f) and not is_translators_guess(f, self._names, source) for f in own
        ):
            return None
        # In talk, a name or the nearest person may be the listener or the speaker.
        if proposed in ("I", "you") and not own and self._is_talk(extent):
            certain = False
        if self._proof_only and not (certain and proposed in (None, "he", "she", "they")):
            return None
        return Ruling(member.name, member.person, certain)

    def _is_anyone_named(self, extent: Extent) -> bool:
        own = self._lines[extent.seen.start : extent.seen.stop]
        before = () if self._proof_only else self._lines_before(extent)
        return any(map(self._names_anyone, (*own, *before)))

    def _lines_before(self, extent: Extent) -> list[Line]:
        """Nearest first. The document's first line, which names a biography's subject, is last."""
        start = extent.seen.start
        window = self._lines[max(0, start - MAX_CONTEXT_LINES) : start]
        return [*reversed(window), *(self._first_line if start > MAX_CONTEXT_LINES else ())]

    def _recent_lines(self, extent: Extent) -> list[Line]:
        return self._lines[max(0, extent.seen.start - _RECENT_LINES) : extent.seen.stop]

    def _is_talk(self, extent: Extent) -> bool:
        """People who talk can mean anyone in sight, where a narrator has to bring them in."""
        lines = self._recent_lines(extent)
        return any(line.speaker or _TALK.search(line.translation or "") for line in lines)

    def _replaced_name(
        self,
        mention: Mention,
        reading: Reading,
        people: Sequence[Candidate],
        extent: Extent,
        source: str,
    ) -> tuple[Member, bool] | None:
        """The source has the person as its subject, and the translation this pronoun instead."""
        named = unnamed_subject(source, self._names, people)
        if not named or len(named.members) != 1 or _OTHERS_IN_SOURCE.search(source):
            return None
        subjects = [word for word in reading.words if word.dep in SUBJECT_DEPS]
        if not subjects or any(word.tag == "NNP" for word in subjects):
            return None
        first = next((m for m in reading.mentions if m.word is subjects[0]), None)
        group = reading.referent(first) if first else []
        if mention not in group:
            return None
        if mention.person == "they" and _TOGETHER.search(named.rest):
            return None
        (member,) = named.members
        one_clause = not _NEW_SUBJECT.search(_SUBJECT_MARK.sub("", named.rest, count=1))
        narrated = _TOPIC_MARK.match(named.rest) and not self._is_talk(extent)
        # The name may have become another pronoun, as "you" does in "He was looking for you".
        alone = all(m in group or m.person == "it" for m in reading.mentions)
        is_here = any(member in self._names.speaker(x.speaker) for x in self._recent_lines(extent))
        same_sentence = mention.word.sentence == subjects[0].sentence == reading.words[-1].sentence
        return member, bool(one_clause or narrated) and alone and same_sentence and not is_here

    def _is_only_candidate(
        self,
        member: Member,
        mention: Mention,
        reading: Reading,
        people: Sequence[Candidate],
        extent: Extent,
        assumed: Person,
    ) -> bool:
        """Whether the lines around show nobody else whom the translator's pronoun would fit."""
        is_talk, sentence = self._is_talk(extent), mention.word.sentence
        own = any(member in f.members and f.word.sentence == sentence for f in people)
        rivals = {None, assumed} - {member.person}
        if is_talk and not own and not rivals.isdisjoint(self._names.persons):
            return False
        speakers = {x.speaker for x in self._recent_lines(extent)}
        speakers.discard(self._lines[extent.lines.start].speaker)
        if any(m.person in rivals for label in speakers for m in self._names.speaker(label)):
            return False
        past = [
            (line.source or "", self._read(line.translation or ""))
            for line in self._lines_before(extent)[: _RECENT_LINES if own else None]
            if not line.skip_reason
        ]
        texts = [(self._source(extent), reading), *past]
        named = [
            back
            for back, (said, parsed) in enumerate(texts)
            if member in self._names.named_in(Line(said, parsed.plain.text))
        ]
        if not named or (is_talk and named[0] > _RECENT_LINES // 2):
            return False
        if not is_talk:
            # A narrator who has named the person again has left earlier people behind.
            texts = texts[: named[0] + 1 + _RECENT_LINES // 2]
        for back, (said, parsed) in enumerate(texts):
            if self._has_rival(member, assumed, said, parsed, None if back else mention):
                return False
            # A "he" from before the name, or one that is somebody's object, is another person.
            same = [m.word for m in parsed.mentions if m.person == assumed and m is not mention]
            if assumed != member.person and any(
                back > named[-1] or governing_verb(word) for word in same
            ):
                return False
        return True

    def _has_rival(
        self, member: Member, assumed: Person, source: str, reading: Reading, own: Mention | None
    ) -> bool:
        """Whether a text has anyone else who fits. `own` is the mention, if this is its text."""
        people = people_in(reading, self._names) if own else self._people_in(source, reading)
        barred = [f for f in people if own and _excludes(f.word, own)]
        titles = {f.title for f in people if member in f.members}
        words = " ".join(word.text for word in reading.words if word not in titles)
        if assumed != member.person and assumed in stated_genders(words):
            return True
        in_source = (m for found in self._names.in_source(compact(source)) for m in found.members)
        known = {member, *(other for candidate in barred for other in candidate.members)}
        return any(
            f.could_be(assumed) for f in people if member not in f.members and f not in barred
        ) or any(other not in known and other.person in (None, assumed) for other in in_source)

    def _people_in(self, source: str, reading: Reading) -> list[Candidate]:
        """A translator drops names, and spells them in ways that the cast does not foresee."""
        people = people_in(reading, self._names)
        if reading.words and (named := unnamed_subject(source, self._names, people)):
            subject = next((w for w in reading.words if w.dep in SUBJECT_DEPS), reading.words[0])
            respelt = Candidate(subject) if subject.tag == "NNP" else None
            return [*(f for f in people if f != respelt), Candidate(subject, named.members)]
        return people

    def _source(self, extent: Extent) -> str:
        return "".join(self._lines[number].source or "" for number in extent.lines)

    def _antecedent(
        self,
        mention: Mention,
        reading: Reading,
        people: Sequence[Candidate],
        extent: Extent,
        source: str,
        assumed: Person,
    ) -> Member | None:
        """Walks back a sentence at a time to the nearest that has someone the mention could be.

        `assumed` is the "he" or "she" that the translator or the judge believes in.
        """
        word, owner = mention.word, binder(mention)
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
            yield from _sentences(self._people_in(line.source or "", past), past, past.words[-1])


def _lead(mention: Mention, reading: Reading) -> Mention:
    """The "he" of "he lost his keys", for either pronoun."""
    owner = binder(mention)
    return next(
        (m for m in reading.mentions if m.word is owner and m.person == mention.person), mention
    )


def _is_bound(
    mention: Mention, member: Member, reading: Reading, people: Sequence[Candidate], source: str
) -> bool:
    """Whether the sentence's own grammar ties the mention to the person's name."""
    if tied_to_noun(mention) and mention.role != "determiner":
        return True
    subject = binder(mention)
    if not subject and mention.role == "determiner":
        # The parser may take an unfamiliar name before the verb for an adverb.
        subject = next((word.prev for word in mention.word.ancestors() if word.is_verb), subject)
    owner = next((f for f in people if f.word is subject and member in f.members), None)
    # In "Mr. Aki took his seat", one mistake explains both words.
    if not owner or not (
        tied_to_noun(mention) or _ONESELF.search(source) or has_wrong_title(owner)
    ):
        return False
    others = (f for f in people if member not in f.members and f.word.index < mention.word.index)
    if not tied_to_noun(mention) and any(other.could_be(mention.person) for other in others):
        return False
    return not any(governing_verb(m.word) for m in reading.mentions if m.person == mention.person)


def _says_otherwise(mention: Mention, reading: Reading, member: Member, source: str) -> bool:
    """Whether the line's own words show that the mention is not this person."""
    # "He likes her": one sentence's two genders are two people.
    genders = {m.person for m in reading.mentions if m.word.sentence == mention.word.sentence}
    if {"he", "she"} <= genders:
        return True
    if not _is_gendered(mention):
        return False
    spelt_out = mention.person in JAPANESE.pronouns.overt(source)
    if spelt_out and member.person in OTHER_GENDER and not tied_to_noun(mention):
        return True
    try:
        # "She's a lively girl", or "My mother said she was late".
        check_sense(reading.referent(mention), OTHER_GENDER[mention.person])
    except Declined:
        return True
    return False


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
    known = all(candidate.members and candidate.exact for candidate in people)
    return members.pop() if len(members) == 1 and known else None


def _excludes(name: Word, mention: Mention) -> bool:
    """In "Aki saw him" and "Aki and he", the pronoun is not Aki."""
    word = mention.word
    if name.sentence != word.sentence:
        return False
    if mention.role == "subject":
        joined = word.head is name or name.head is word
        return joined or (name.index > word.index and word.head in name.ancestors())
    return are_distinct(name, word)
