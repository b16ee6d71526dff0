"""Ties each slot to the clause of the source that it translates, by a learned dictionary."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self
from zlib import crc32

import numpy as np

from ...languages.grammar import Argument, Clause, Sentence, Word
from ..masking import SLOT, english_tokens
from ..windows import Text

_STOPS = frozenset(".!?")
_TITLES = frozenset("mr mrs ms dr prof st".split())
_LIGHT = frozenset(
    """a an the to of in on at for with and or but that so be been being had did can could will
    would may might not 'll 'd just very really this there""".split()
)
# Words that end the stretch of English which a slot's predicate may lie in.
_CLAUSE_ENDS = frozenset(
    [*',.!?;:"', *"but because when if while since although though so which who".split()]
)
_REACH = 6
# Stands in for a source that has only punctuation.
_WORDLESS = (Sentence("…", (Clause((Word(""),), (), "", (), frozenset()),), None),)


@dataclass(frozen=True, slots=True)
class Tie:
    """Where a slot belongs in its line's source.

    `word` translates the English word that the slot goes with: its verb, or the noun that it owns.
    `strength` runs from 0, where position alone chose the clause, to 1. `likeness` is
    the share of the whole line's English that the dictionary finds in its source.
    """

    sentences: Sequence[Sentence]
    number: int
    place: int
    word: Word | None
    strength: float
    likeness: float

    @property
    def sentence(self) -> Sentence:
        return self.sentences[self.number]

    @property
    def clause(self) -> Clause:
        return self.sentence.clauses[self.place]

    @property
    def is_main(self) -> bool:
        return self.place == len(self.sentence.clauses) - 1

    @property
    def subject(self) -> Argument | None:
        """The clause's own, or else the last person whom its sentence has made the topic."""
        earlier = (a for c in self.sentence.clauses[: self.place] for a in c.arguments)
        topics = [a for a in earlier if a.case == "topic" and a.referent != "it"]
        own = self.clause.subject
        return own if own and (own.referent != "it" or not topics) else next(reversed(topics), None)


@lru_cache(maxsize=1 << 14)
def stem(token: str) -> str | None:
    """None for a token that says nothing of which clause it translates."""
    if not token[0].isalnum() or token in _LIGHT:
        return None
    return (re.sub(r"(?<=\w{3})(?:ing|ed|e?s|e|y|ie[sd])$", "", token))[:6]


def word_hash(word: str) -> int:
    return crc32(word.encode(errors="replace"))


def pair_keys(source: np.ndarray, english: np.ndarray) -> np.ndarray:
    return (source.astype(np.uint64) * 2654435761 + english.astype(np.uint64)).astype(np.uint32)


class Dictionary:
    """How strongly a source lemma and an English stem go together: their Dice coefficient.

    `keys` are sorted `pair_keys`.
    """

    def __init__(self, keys: np.ndarray, strengths: np.ndarray) -> None:
        self.keys, self.strengths = keys, strengths

    @classmethod
    def stored_in(cls, weights: Mapping[str, np.ndarray]) -> Self | None:
        if "dictionary_keys" not in weights:
            return None
        return cls(weights["dictionary_keys"], weights["dictionary_strengths"])

    @property
    def tensors(self) -> dict[str, np.ndarray]:
        return {"dictionary_keys": self.keys, "dictionary_strengths": self.strengths}

    def match(self, lemmas: Sequence[str], stems: Sequence[str | None]) -> np.ndarray:
        """A row for each stem, and a column for each lemma."""
        if not len(self.keys):
            return np.zeros((len(stems), len(lemmas)))
        source = np.array([word_hash(lemma) for lemma in lemmas])
        english = np.array([word_hash(stem or "") for stem in stems])
        keys = pair_keys(source[None], english[:, None])
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.strengths[at], 0).astype(float) ** 0.5


def tie_slots(line: Text, sentences: Sequence[Sentence], dictionary: Dictionary) -> list[Tie]:
    """One for each slot."""
    sentences = sentences or _WORDLESS
    tokens = english_tokens(line.translation)
    clauses = [(n, at, c) for n, s in enumerate(sentences) for at, c in enumerate(s.clauses)]
    words = [(k, word) for k, (_, _, clause) in enumerate(clauses) for word in clause.words]
    starts = np.cumsum([0, *(len(clause.words) for _, _, clause in clauses)])[:-1]
    match = dictionary.match([word.lemma for _, word in words], [*map(stem, tokens)])
    by_clause = np.maximum.reduceat(match, starts, axis=1)
    numbers = np.array([number for number, _, _ in clauses])
    is_main = np.array([at == len(sentences[n].clauses) - 1 for n, at, _ in clauses])
    fits = _sentence_fits(tokens, sentences, by_clause, numbers)
    places = [at for at, token in enumerate(tokens) if token == SLOT]
    content = [at for at, token in enumerate(tokens) if stem(token)]
    likeness = float(by_clause[content].max(1).mean()) if content else 0.0
    ties = []
    for at, slot in zip(places, line.slots, strict=True):
        near = _near(tokens, at, 1 if slot.role in ("subject", "determiner") else -1)
        weights = 0.6 ** np.arange(len(near))
        local = weights @ by_clause[near]
        best = int(np.argmax(local + fits[at][numbers] + 0.12 * is_main))
        own = slice(starts[best], starts[best] + len(clauses[best][2].words))
        scores = (weights[:, None] * match[near, own]).max(0, initial=0)
        word = words[own][int(scores.argmax())][1] if scores.max() > 0.1 else None
        number, place, _ = clauses[best]
        ties.append(Tie(sentences, number, place, word, min(1.0, float(local[best])), likeness))
    return ties


def _near(tokens: Sequence[str], at: int, step: int) -> list[int]:
    """The content words on one side of a slot, as far as its clause goes, nearest first."""
    found: list[int] = []
    while 0 <= (at := at + step) < len(tokens) and len(found) < _REACH:
        if tokens[at] in _CLAUSE_ENDS or (found and tokens[at] == SLOT and step > 0):
            break
        if stem(tokens[at]):
            found.append(at)
    return found


def _sentence_fits(
    tokens: Sequence[str], sentences: Sequence[Sentence], by_clause: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    """For each token, how well its English sentence fits each source sentence.

    That is by their words, their places in the line, and whether both ask.
    """
    fits = np.zeros((len(tokens), len(sentences)))
    if len(sentences) == 1:
        return fits
    by_sentence = np.stack([by_clause[:, numbers == n].max(1) for n in range(len(sentences))], 1)
    edges = np.cumsum([0, *(len(sentence.text) for sentence in sentences)], dtype=float)
    edges /= edges[-1]
    asks = np.array([sentence.asks for sentence in sentences])
    start = 0
    for at, token in enumerate(tokens, 1):
        ends = token in _STOPS and tokens[at - 2] not in _TITLES
        if at == len(tokens) or (ends and tokens[at] not in _STOPS):
            low, high = start / len(tokens), at / len(tokens)
            shared = (np.minimum(edges[1:], high) - np.maximum(edges[:-1], low)) / (high - low)
            words = by_sentence[start:at].sum(0)
            fits[start:at] = words / (words.max() + 0.5) + 0.7 * shared.clip(-1)
            fits[start:at] += 0.3 * (asks == (token == "?"))
            start = at
    return fits
