"""Ranks the source nouns that a pronoun may refer to, by agreement and salience."""

from typing import NamedTuple

from ..cases import Analysed, Case
from ..syntax import SUBJECTS, Sentence, Word
from .source import verb_number

_ROLES = dict.fromkeys(SUBJECTS, 1.0) | {"dobj": 0.7, "oa": 0.7, "attr": 0.6, "pd": 0.6}
_OTHER_ROLE = 0.3
_PER_LINE, _PER_NOUN = 0.6, 0.9
_PARTS_OF_NAMES = ("compound", "pnc", "nmod", "amod", "npadvmod")
_GERMAN_GENDERS = {"er": "Masc", "sie": "Fem", "es": "Neut"}
_POINTING = frozenset({"this", "that", "the", "dieser", "der"})


class Candidate(NamedTuple):
    salience: float
    line: Analysed
    at: int
    distance: int
    """In lines."""


def candidates(case: Case) -> list[Candidate]:
    """The likeliest antecedent first."""
    words, pronoun = case.line.source, case.gap.source
    plural = case.pronoun == "they" or (
        case.pronoun == "sie" and verb_number(words, pronoun) == "Plur"
    )
    gender = None if plural else _GERMAN_GENDERS.get(case.pronoun)
    found = []
    for distance, line in enumerate([case.line, *case.before]):
        for at in reversed(range(len(line.source) if distance else pronoun)):
            word = line.source[at]
            if _agrees(word, plural, gender):
                salience = _prominence(line.source, at) * _PER_LINE**distance
                found.append(Candidate(salience * _PER_NOUN ** len(found), line, at, distance))
    return sorted(found, key=lambda candidate: -candidate.salience)


def _agrees(word: Word, plural: bool, gender: str | None) -> bool:
    if word.pos not in ("NOUN", "PROPN") or word.dep in _PARTS_OF_NAMES:
        return False
    # The tagger guesses a name's gender poorly.
    fits = gender in (None, word.gender) or (word.pos == "PROPN" and gender != "Neut")
    return fits and (word.number == "Plur") == plural


def _prominence(words: Sentence, at: int) -> float:
    definite = any(
        w.head == at and w.lemma.lower() in _POINTING for w in words[max(0, at - 4) : at]
    )
    return _ROLES.get(words[at].dep, _OTHER_ROLE) * (1.3 if definite else 1)
