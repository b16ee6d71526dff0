"""Whom a written document is about, and whether a slot may mean somebody else."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ....schemas.pack import SourcePronouns
from ....schemas.persons import Person
from ....schemas.records import Slot
from ...gender import predicated, stated_genders
from ...languages.grammar import Analyser, Argument, Sentence
from ..windows import Text, Window
from .english import sentence_before

# A title, and the sentence that introduces its subject.
_LEAD_LINES = 2
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]+\b")
# A capitalised word straight before a verb: "Nobunaga destroyed", "Hideyoshi TOYOTOMI was".
_NAMED_SUBJECT = re.compile(
    r"\b([A-Z][A-Za-z]+)(?: \([^()]*\))?,? (?:(?:also|later|then|who) )?"
    r"(?:[a-z]+ed|was|is|had|has|did|became|made|took|gave|sent|left|went|said|told|lost|built)\b"
)
# One that follows a word such as "in" or "the" is more often a place or a thing.
_PERSON_NAME = re.compile(r"(?<!\bin )(?<!\bat )(?<!\bthe )(?<!\w-)\b[A-Z][A-Za-z]+\b(?!-)")
_INTRODUCTION = re.compile(r"^[^\"“]*?(?:[A-Z]\w+|\)),? (?:was|is) (?:an?|the|one|born) ")
_NO_NAME = frozenset("He She It They We You This That There These Those Who Which What".split())


@dataclass(frozen=True, slots=True)
class Protagonist:
    """`lead` is the source of the first lines, and `names` the capitalised words of their English.

    `gender` is what the opening states outright, as in "the eldest daughter of a merchant".
    """

    lead: str
    names: frozenset[str]
    gender: Person | None
    is_introduced: bool

    def is_meant_by(self, argument: Argument) -> bool:
        return argument.referent == "someone" and argument.head in self.lead

    def has_rival_in(self, sentence: Sentence) -> bool:
        """Whether somebody else is a subject there."""
        return any(
            a.case in ("topic", "subject")
            and a.referent in ("he", "she", "someone")
            and not a.is_pronoun
            and not self.is_meant_by(a)
            for a in sentence.arguments
        )

    def has_rival_before(self, line: Text, slot: Slot) -> bool:
        """Whether the English names somebody else as a subject, earlier in the slot's sentence."""
        named = set(_NAMED_SUBJECT.findall(sentence_before(line, slot)))
        return bool(named - _NO_NAME - self.names)

    def has_name_before(self, line: Text, slot: Slot) -> bool:
        """Whether the slot's sentence has had any other name, where it is not the first word."""
        words = sentence_before(line, slot).lstrip().partition(" ")[2]
        return bool(set(_PERSON_NAME.findall(words)) - _NO_NAME - self.names)


@lru_cache(maxsize=256)
def protagonist_of(opening: Sequence[Text], analyse: Analyser) -> Protagonist:
    lead = opening[:_LEAD_LINES]
    subjects = (re.split(r"[はが]", text.source)[0] for text in lead)
    source = "".join("".join(subjects).split())
    heads = (re.split(r" (?:was|is) |[(,]", text.translation)[0] for text in lead)
    names = frozenset(_CAPITALISED.findall(" ".join(heads)))
    introduced = any(_INTRODUCTION.search(text.translation) for text in opening[: _LEAD_LINES + 1])
    return Protagonist(source, names, _stated_gender(opening, analyse), introduced)


def _stated_gender(opening: Sequence[Text], analyse: Analyser) -> Person | None:
    """The first that is predicated, before anyone else has become the subject."""
    first: Argument | None = None
    for text in opening:
        for sentence in analyse(text.source):
            subjects = [a for a in sentence.arguments if a.case == "topic"]
            if sentence.spoken or any(
                a.referent in ("he", "she") and not a.is_pronoun and not a.is_name for a in subjects
            ):
                return None
            first = first or next(iter(subjects), None)
            if first and any(a.is_name and not set(a.head) & set(first.head) for a in subjects):
                return None
            for clause in reversed(sentence.clauses):
                if clause.states:
                    return clause.states
        if said := predicated(text.translation):
            return said[0]
    return None


def genders_in_view(window: Window, pronouns: SourcePronouns, analyse: Analyser) -> set[str]:
    """The genders that a pronoun, or a word such as "daughter", states in either language."""
    stated: set[str | None] = {protagonist_of(window.opening, analyse).gender}
    for text in window.in_view:
        stated |= {slot.person for slot in text.slots} | pronouns.overt(text.source)
        stated.update(stated_genders(text.translation))
    return {gender for gender in ("he", "she") if gender in stated}
