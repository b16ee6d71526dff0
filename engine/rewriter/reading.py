"""A parsed passage, and the changes that can be made to it."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from spacy.tokens import Doc

from ...schemas.errors import InputError, ModelError
from ...schemas.persons import PERSONS, Person
from ...schemas.records import MAX_LINE_CHARS, Splice, spliced
from ..packs.spacy_model import load_parser
from .agreement import verb_changes
from .clashes import check_grammar, check_sense
from .declined import Declined
from .inflection import AGREEMENT
from .mentions import Mention, claimed_mention, find_mentions
from .plain import Plain
from .quotes import mark_voices
from .referents import THIRD_PERSONS, binder, referent
from .spelling import pronoun, splices_for
from .syntax import Word, parser_input, words_of

# The strings spell every word that has a vector, and take a second to load.
_UNUSED = ("ner", "lemmatizer", "attribute_ruler", "senter", "strings")


class Reading:
    """Offsets that go in and come out count code points of the original text, markup included."""

    def __init__(self, plain: Plain, doc: Doc) -> None:
        self.plain = plain
        self.words = words_of(doc, plain.text)
        mark_voices(self.words, plain)
        self.mentions = find_mentions(self.words)

    def offset(self, word: Word) -> int:
        return self.plain.origin(word.start)

    def mention_at(self, offset: int) -> Mention | None:
        return next((m for m in self.mentions if self.offset(m.word) == offset), None)

    def claimed_at(self, offset: int) -> Mention | None:
        """As `mention_at`, but it takes a judge's word that an "it" refers."""
        claimed = (claimed_mention(word) for word in self.words if self.offset(word) == offset)
        return self.mention_at(offset) or next(filter(None, claimed), None)

    def first_mention(self, person: Person) -> Mention | None:
        """In '"I won," I said' that is the narrator: quoted words stay as they were spoken."""
        found = [mention for mention in self.mentions if mention.person == person]
        if person not in THIRD_PERSONS:
            found.sort(key=lambda mention: mention.voice.quote > 0)
        return found[0] if found else None

    def referent(
        self, anchor: Mention, follows: Callable[[Mention], bool] = lambda _: True
    ) -> list[Mention]:
        """The mentions that change with `anchor`. `follows` decides the free ones."""
        return referent(anchor, self.mentions, follows)

    def dependants(self, head: Mention) -> list[Mention]:
        """The mentions of the same person and voice that lean on this subject."""
        peers = (m for m in self.mentions if (m.person, m.voice) == (head.person, head.voice))
        return [mention for mention in peers if binder(mention) is head.word]

    def change(
        self,
        group: Sequence[Mention],
        new: Person,
        *,
        pending: Mapping[Mention, Person] | None = None,
        strict: bool = False,
    ) -> list[Splice]:
        """Gives the mentions another person, or raises Declined.

        The result is sound whether or not the `pending` changes to other mentions are made too.
        `strict` also declines a change that a noun contradicts, as in "She is my father".
        """
        changed: dict[Mention, Person] = dict.fromkeys(group, new)
        others: dict[Mention, Person] = {m: m.person for m in self.mentions if m not in changed}
        check_grammar(group, new, others)
        if pending:
            check_grammar(group, new, {**others, **pending})
        if strict:
            check_sense(group, new)
        return self._splices(changed)

    def exchange(self, persons: Mapping[Mention, Person]) -> list[Splice]:
        """Gives each mention its own new person, or raises Declined.

        Only the end result need be sound, so "You told me" can become "I told you".
        """
        final: dict[Mention, Person] = {m: persons.get(m, m.person) for m in self.mentions}
        for new in dict.fromkeys(persons.values()):
            group = [mention for mention, person in persons.items() if person == new]
            others: dict[Mention, Person] = {
                m: p for m, p in final.items() if persons.get(m) != new
            }
            check_grammar(group, new, others, trusting=True)
        return self._splices(persons)

    def _splices(self, persons: Mapping[Mention, Person]) -> list[Splice]:
        changes: dict[Word, str] = {}
        for mention, new in persons.items():
            plural = mention.person in ("we", "they") and mention.word.low != "themself"
            changes[mention.word] = pronoun(new, mention.role, plural)
            changes |= verb_changes(mention, AGREEMENT[new])
        return splices_for(changes, self.plain)

    def sentences_around(self, splices: Sequence[Splice]) -> tuple[int, int]:
        """The span of the whole sentences that the splices touch."""
        touched = {
            word.sentence
            for word in self.words
            if any(splice.start <= self.offset(word) < splice.end for splice in splices)
        }
        words = [word for word in self.words if min(touched) <= word.sentence <= max(touched)]
        return self.offset(words[0]), self.plain.origin(words[-1].end - 1) + 1


class Rewriter:
    def __init__(self, spacy_model: str | None = None) -> None:
        self._nlp = load_parser(spacy_model, _UNUSED)
        if self._nlp.lang != "en" or not {"tagger", "parser"} <= set(self._nlp.pipe_names):
            raise ModelError(
                f"The spaCy model {spacy_model} can't tag and parse English. "
                "Give one that can, such as en_core_web_md."
            )
        for labels in self._nlp.pipe_labels.values():
            for label in labels:
                self._nlp.vocab.strings.add(label)

    def read(self, text: str) -> Reading:
        plain = Plain(text)
        return Reading(plain, self._nlp(parser_input(plain.text)))


def rewrite(text: str, old: str, new: str, *, spacy_model: str | None = None) -> str:
    """Gives the first referent of person `old` the person `new`, with all that agrees with it.

    The persons are I, you, he, she, it, we and they. The text comes back unchanged if it has no
    such referent, or if the result might not be grammatical.

    >>> rewrite("He is here, isn't he?", "he", "they")
    "They are here, aren't they?"
    """
    source, target = _person(old), _person(new)
    if source == target or len(text) > 10 * MAX_LINE_CHARS:
        return text
    reading = _shared_rewriter(spacy_model).read(text)
    anchor = reading.first_mention(source)
    if anchor is None:
        return text
    try:
        return spliced(text, reading.change(reading.referent(anchor), target))
    except Declined:
        return text


def _person(name: str) -> Person:
    for person in PERSONS:
        if person.lower() == name.lower():
            return person
    raise InputError(f"{name!r} is not a person. Give one of {', '.join(PERSONS)}.")


_shared_rewriter = lru_cache(maxsize=4)(Rewriter)
