"""Tells which pronouns refer to the people that a cast declares. See docs/cast.md.

A declaration overrides every other safeguard, so a pronoun is given to a person only when nobody
else nearby could be meant.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..schemas.cast import Member
from ..schemas.persons import Person
from ..schemas.records import Excerpt, Line
from ..schemas.settings import MAX_CONTEXT_LINES
from .passages import Passage
from .rewriter import Mention, Reading
from .rewriter.lexicon import FEMALE_NOUNS, MALE_NOUNS, word_set
from .rewriter.referents import are_distinct, binder, governing_verb, local_subject
from .rewriter.syntax import SUBJECT_DEPS, Word

_THIRD_PERSON = re.compile(r"\b(he|him|his|she|her|hers|they|them|their|(him|her)self)\b", re.I)
_HONORIFIC = "(?:さん|くん|君|ちゃん|さま|様|氏|先生|先輩|殿)?"
_KANJI, _KATAKANA = "[一-鿿々]", "[ァ-ヺー]"
_PEOPLE = word_set(
    """person child baby kid friend teacher student pupil doctor nurse boss colleague manager
    president officer driver owner master servant guy stranger neighbor neighbour cousin partner
    customer client guest author writer leader emperor priest someone somebody lawyer captain
    chief director assistant secretary professor coach player soldier waiter clerk rival enemy"""
)
_PLACE_PREPOSITIONS = word_set("in at near into throughout during")
_MOTION = word_set("go goes went gone move moves moved come comes came return returned traveled")
_NOT_NAMES = word_set(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december japan japanese english tokyo kyoto osaka
    university school temple shrine company city province prefecture station period era war"""
)


@dataclass(frozen=True, slots=True)
class _Figure:
    """Someone whom a text names. `members` is empty for a stranger to the cast."""

    word: Word
    members: tuple[Member, ...] = ()
    gender: Person | None = None

    def could_be(self, person: Person) -> bool:
        if self.members:
            return any(member.person == person for member in self.members)
        return self.gender in (None, person)


class Resolver:
    """Answers for the lines of one excerpt."""

    def __init__(
        self, members: Sequence[Member], excerpt: Excerpt, read: Callable[[str], Reading]
    ) -> None:
        self._members = members
        self._lines = excerpt.with_context
        self._opening = excerpt.opening[:1]
        self._read = read
        self._english = _by_name(members, lambda member: map(_folded, member.en))
        self._japanese = _by_name(members, lambda member: map(_compact, member.ja))
        self._english_names = re.compile(rf"(?<!\w)(?:{_any_of(self._english)})(?!\w)", re.I)
        self._japanese_names = re.compile(f"({_any_of(self._japanese)}){_HONORIFIC}")

    def may_apply(self, passage: Passage, text: str) -> bool:
        """A test without a parse, for a passage in which the model proposes nothing."""
        if not _THIRD_PERSON.search(text):
            return False
        nearby = self._lines[max(0, passage.seen.start - MAX_CONTEXT_LINES + 1) : passage.seen.stop]
        return any(
            self._english_names.search(_folded(line.translation or ""))
            or self._japanese_names.search(_compact(line.source or ""))
            for line in (*nearby, *self._opening)
        )

    def person(
        self,
        mention: Mention,
        reading: Reading,
        passage: Passage,
        index: int,
        proposed: Person | None,
    ) -> Person | None:
        """The declared pronoun of whoever the mention, in line `index`, refers to, if that is known.

        `proposed` is the model's wish. Without it, "I", "you", "we" and "it" are left alone, as
        they may well be right beside a name.
        """
        line = self._lines[index]
        singular = mention.person in ("he", "she")
        if not singular and mention.person != "they" and proposed not in ("he", "she", "they"):
            return None
        member = self._replaced_name(mention, reading, line)
        if member is None and (singular or proposed in ("he", "she")):
            assumed = mention.person if singular or proposed is None else proposed
            member = self._antecedent(mention, reading, passage.seen.start, assumed)
        if member is None or (line.speaker in member.names and not mention.voice.quote):
            return None
        return member.person

    def _replaced_name(self, mention: Mention, reading: Reading, line: Line) -> Member | None:
        """The source has the person as its subject, and the translation has this pronoun instead."""
        source = _compact(line.source or "")
        named = {member for figure in self._figures(reading) for member in figure.members}
        topics = {
            members
            for members, rest in self._named_in(source)
            if rest.startswith(("は", "が", "も")) and named.isdisjoint(members)
        }
        if len(topics) != 1 or len(members := topics.pop()) != 1 or re.search("彼|たち|達", source):
            return None
        # With no English name declared, an unknown name in the translation may be this person's.
        subjects = [word for word in reading.words if word.dep in SUBJECT_DEPS]
        if not subjects or any(word.tag == "NNP" for word in subjects):
            return None
        first = reading.mention_at(reading.offset(subjects[0]))
        return members[0] if first and mention in reading.referent(first) else None

    def _antecedent(
        self, mention: Mention, reading: Reading, start: int, assumed: Person
    ) -> Member | None:
        """Walks back a sentence at a time to the nearest that has someone the mention could be."""
        owner = binder(mention)
        if (leader := reading.mention_at(reading.offset(owner)) if owner else None) is not None:
            if leader.person == mention.person:
                mention = leader
        figures = self._figures(reading)
        for figure in figures:
            if figure.word is owner:
                return figure.members[0] if len(figure.members) == 1 else None
        word = mention.word
        earlier = [
            figure
            for figure in figures
            if figure.word.index < word.index and not _excludes(figure.word, mention)
        ]
        barred = {m for f in figures if _excludes(f.word, mention) for m in f.members}
        # "He likes her": two pronouns of different genders are two people.
        if any(m.person in ("he", "she") and m.person != mention.person for m in reading.mentions):
            contrasted = True
        else:
            contrasted = False
        if governing_verb(word) and local_subject(word).low in ("he", "she"):
            return None

        for found, pronouns in self._look_back(reading, earlier, word, start):
            found = [f for f in found if not f.members or barred.isdisjoint(f.members)]
            found = [f for f in found if f.members or f.could_be(assumed)]
            if not found:
                continue
            if assumed in pronouns and not any(f.word.dep in SUBJECT_DEPS for f in found):
                # "He studied under Ken. He died": the subject carries on, and Ken is passed over.
                if word.dep in SUBJECT_DEPS or mention.role == "determiner":
                    continue
            declared = {member for figure in found for member in figure.members}
            if len(declared) != 1 or any(not figure.members for figure in found):
                return None
            member = declared.pop()
            return None if contrasted and member.person != assumed else member
        return None

    def _look_back(
        self, reading: Reading, earlier: Sequence[_Figure], word: Word, start: int
    ) -> Iterator[tuple[list[_Figure], set[str]]]:
        """For each sentence, nearest first: its figures, and the pronouns that are its subjects."""
        yield from _by_sentence(earlier, reading.words[: word.index])
        window = self._lines[max(0, start - MAX_CONTEXT_LINES + 1) : start]
        for line in (*reversed(window), *self._opening[: start > 0]):
            if line.skip_reason:
                continue
            past = self._read(line.translation or "")
            figures = self._figures(past)
            named = {member for figure in figures for member in figure.members}
            for members, rest in self._named_in(_compact(line.source or "")):
                if named.isdisjoint(members) and rest.startswith(("は", "が", "も")) and past.words:
                    subject = next((w for w in past.words if w.dep in SUBJECT_DEPS), past.words[0])
                    figures = [f for f in figures if f.word is not subject]
                    figures.append(_Figure(subject, members))
            yield from _by_sentence(figures, past.words)

    def _figures(self, reading: Reading) -> list[_Figure]:
        figures: list[_Figure] = []
        covered: set[Word] = set()
        text = reading.plain.text
        for name in self._english_names.finditer(_folded(text)):
            words = [word for word in reading.words if name.start() <= word.start < name.end()]
            members = self._english.get(name[0].lower())
            # "Will" and "Mark" are names only with a capital, unless the line has none at all.
            if not words or not members or (name[0].islower() and not text.islower()):
                continue
            head = words[-1]
            while head.dep == "compound" and head.head.tag == "NNP":
                head = head.head
            if head.is_verb or head.low in _NOT_NAMES - {words[-1].low}:
                continue
            covered.update((*words, head))
            if not _is_addressed(head):
                figures.append(_Figure(head, members))
        for word in reading.words:
            if word not in covered and not _describes(word, covered) and _is_someone(word):
                titles = {word.low, *(child.low for child in word.all("compound"))}
                gender = "he" if titles & MALE_NOUNS else "she" if titles & FEMALE_NOUNS else None
                figures.append(_Figure(word, (), gender))
        return figures

    def _named_in(self, source: str) -> Iterator[tuple[tuple[Member, ...], str]]:
        """Those whom a source names, with the text after each name. 森 is not in 青森."""
        for name in self._japanese_names.finditer(source):
            seam = source[max(0, name.start() - 1) : name.start() + 1]
            if not re.fullmatch(f"{_KANJI}{{2}}|{_KATAKANA}{{2}}", seam):
                yield self._japanese[name[1]], source[name.end() :]


def _by_sentence(
    figures: Sequence[_Figure], words: Sequence[Word]
) -> Iterator[tuple[list[_Figure], set[str]]]:
    for sentence in sorted({word.sentence for word in words}, reverse=True):
        subjects = {w.low for w in words if w.sentence == sentence and w.dep in SUBJECT_DEPS}
        yield [figure for figure in figures if figure.word.sentence == sentence], subjects


def _excludes(name: Word, mention: Mention) -> bool:
    """In "Aki saw him" and "He saw Aki", the pronoun is not Aki."""
    word = mention.word
    if name.sentence != word.sentence:
        return False
    if mention.role == "subject":
        joined = word.head is name or name.head is word
        return joined or (name.index > word.index and word.head in name.ancestors())
    return are_distinct(name, word)


def _is_addressed(name: Word) -> bool:
    return name.dep in ("npadvmod", "intj") and "," in (name.prev.text, name.next.text)


def _describes(noun: Word, names: set[Word]) -> bool:
    """ "Aki, a teacher," and "Aki is a teacher" bring in nobody new."""
    if noun.dep == "attr" or (noun.dep == "pobj" and noun.head.low == "as"):
        return True
    if noun.dep == "conj":
        return noun.head.is_noun and noun.head not in names and _describes(noun.head, names)
    return (noun.dep == "appos" and noun.head in names) or noun.child("appos") in names


def _is_someone(word: Word) -> bool:
    if word.dep == "compound" or word.tag not in ("NN", "NNP"):
        return False
    if word.low in _PEOPLE | MALE_NOUNS | FEMALE_NOUNS:
        return True
    if word.tag != "NNP" or word.low in _NOT_NAMES or word.child("det") or _is_addressed(word):
        return False
    if word.dep in ("appos", "conj"):
        return _is_someone(word.head)
    preposition = word.head if word.dep == "pobj" else None
    return not preposition or not (
        preposition.low in _PLACE_PREPOSITIONS
        or (preposition.low in ("to", "from") and preposition.head.low in _MOTION)
    )


def _by_name(
    members: Sequence[Member], names: Callable[[Member], Iterator[str]]
) -> dict[str, tuple[Member, ...]]:
    found: dict[str, tuple[Member, ...]] = {}
    for member in members:
        for name in {name.lower() for name in names(member)}:
            found[name] = (*found.get(name, ()), member)
    return found


def _any_of(names: dict[str, tuple[Member, ...]]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def _folded(text: str) -> str:
    """Without accents, at the same offsets, since translators write both Ryō and Ryo."""
    return "".join(unicodedata.normalize("NFD", c)[0] if c < "\u0250" else c for c in text)


def _compact(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).lower().split())
