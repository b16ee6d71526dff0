"""Learns which source words and English words translate each other."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from ..engine.judges.classifiers.alignment import (
    Dictionary,
    pair_keys,
    stem,
    word_hash,
)
from ..engine.judges.masking import english_tokens
from ..engine.judges.windows import Text
from ..engine.languages.grammar import Analyser

_LEAST_COUNT, _LEAST_STRENGTH = 2, 0.03


def learn_dictionary(lines: Iterable[Text], analyse: Analyser) -> Dictionary:
    """From how often two words share a line. Words are kept as hashes alone."""
    sources, english = [], []
    for line in lines:
        clauses = (clause for sentence in analyse(line.source) for clause in sentence.clauses)
        lemmas = [word_hash(word.lemma) for clause in clauses for word in clause.words]
        stems = [word_hash(s) for token in english_tokens(line.translation) if (s := stem(token))]
        if lemmas and stems:
            sources.append(lemmas)
            english.append(stems)
    if not sources:
        return Dictionary(np.zeros(0, np.uint32), np.zeros(0, np.float16))
    (a, a_words), (b, b_words) = _counted(sources), _counted(english)
    both = (a.T @ b).tocoo()
    dice = 2 * both.data / (a.sum(0).A1[both.row] + b.sum(0).A1[both.col] + _LEAST_COUNT)
    kept = (both.data >= _LEAST_COUNT) & (dice >= _LEAST_STRENGTH)
    keys = pair_keys(a_words[both.row[kept]], b_words[both.col[kept]])
    keys, first = np.unique(keys, return_index=True)
    return Dictionary(keys, dice[kept][first].astype(np.float16))


def _counted(lines: list[list[int]]) -> tuple[Any, np.ndarray]:
    """A sparse matrix of lines by words, and the word of each column."""
    counter = CountVectorizer(analyzer=set, dtype=np.int32)  # pyright: ignore[reportArgumentType]
    return counter.fit_transform(lines), np.array(counter.get_feature_names_out(), np.uint64)
