"""What an analyser finds in a source line, in terms that fit any language."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from ...schemas.persons import Person

# Whom a noun or a pronoun means. "someone" is a third person of unknown gender, and "it" a thing.
Referent = Person | Literal["someone"]


@dataclass(frozen=True, slots=True)
class Word:
    """`shape` tells how it stands in its phrase: its affixes, its particle and its owner.

    A word `is_specific` if to repeat it is to take up the same matter, as "thing" or "do" is not.
    """

    lemma: str
    shape: tuple[str, ...] = ()
    is_specific: bool = True


@dataclass(frozen=True, slots=True)
class Argument:
    """A noun phrase. `case` is "topic", "subject", "address", "owner" or the source's particle."""

    case: str
    referent: Referent
    head: str
    is_name: bool = False
    is_pronoun: bool = False


@dataclass(frozen=True, slots=True)
class Clause:
    """A predicate with the words that lead up to it.

    `ending` holds the lemmas of the predicate's auxiliaries and particles, and `cues` names the
    constructions among them, such as "request". `favours` and `excludes` are what those say of the
    subject. `states` is the gender of a noun that is the predicate, as in "was the eldest son".
    """

    words: tuple[Word, ...]
    arguments: tuple[Argument, ...]
    predicate: str
    ending: tuple[str, ...]
    cues: frozenset[str]
    favours: frozenset[Person] = frozenset()
    excludes: frozenset[Person] = frozenset()
    states: Person | None = None
    quoted: bool = False

    @property
    def subject(self) -> Argument | None:
        return next((a for a in reversed(self.arguments) if a.case in ("topic", "subject")), None)


@dataclass(frozen=True)
class Sentence:
    """Its main clause comes last.

    `spoken` says that it is polite or colloquial, as narration is not. None is unknown.
    """

    text: str
    clauses: tuple[Clause, ...]
    spoken: bool | None

    @cached_property
    def arguments(self) -> list[Argument]:
        return [argument for clause in self.clauses for argument in clause.arguments]

    @property
    def asks(self) -> bool:
        return "question" in self.clauses[-1].cues


Analyser = Callable[[str], tuple[Sentence, ...]]


_SENTENCE = re.compile(r"[^。！？.!?]+[。！？.!?]*")
# In a script without spaces, each letter counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


def analyser_for(language: str) -> Analyser:
    if language == "ja":
        from .japanese_grammar import analyse

        return analyse
    return split_plainly


@lru_cache(maxsize=2048)
def split_plainly(source: str) -> tuple[Sentence, ...]:
    """For a language with no analyser: a sentence is one clause, which ends in its predicate."""
    sentences = []
    for text in _SENTENCE.findall(source):
        if lemmas := _WORD.findall(text.lower()):
            words = tuple(Word(lemma, (lemma[-3:],)) for lemma in lemmas)
            cues = frozenset(["question"] if text[-1] in "?？" else [])
            clause = Clause(words, (), lemmas[-1], tuple(lemmas[-1][-4:]), cues)
            sentences.append(Sentence(text, (clause,), None))
    return tuple(sentences)
