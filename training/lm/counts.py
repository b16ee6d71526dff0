"""Counts the n-grams of a text."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ...engine.editing.lm_tokens import tokenise
from ...schemas.errors import InputError

SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)


@dataclass(frozen=True)
class Ngrams:
    """The distinct n-grams of one order, in parallel arrays.

    `context` is an n-gram less its last word and `suffix` is it less its first, both as indices
    into the order below. For unigrams they are 0, the empty n-gram.
    """

    context: NDArray[np.integer]
    suffix: NDArray[np.integer]
    word: NDArray[np.integer]
    count: NDArray[np.integer]
    opens_line: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.word)


def encode(sentences: Iterable[str], min_word_count: int) -> tuple[list[str], NDArray[np.int32]]:
    """The vocabulary, and the text as indices into it with each sentence in START and END."""
    ids: dict[str, int] = defaultdict(count(len(SPECIAL_WORDS)).__next__)
    text = array("i")
    for sentence in sentences:
        if tokens := tokenise(sentence):
            text.extend([START, *map(ids.__getitem__, tokens), END])
    if not text:
        raise InputError("The text for the language model has no words. Give English sentences.")

    frequency = np.bincount(text)
    words = sorted(word for word, index in ids.items() if frequency[index] >= min_word_count)
    vocabulary = [*SPECIAL_WORDS, *words]
    final_ids = np.full(len(frequency), UNKNOWN, np.int32)
    final_ids[[UNKNOWN, START, END, *(ids[word] for word in words)]] = np.arange(len(vocabulary))
    return vocabulary, final_ids[np.asarray(text)]


def count_ngrams(text: NDArray[np.int32], vocabulary_size: int, order: int) -> list[Ngrams]:
    """Unigrams first. Orders for which no sentence is long enough are left out."""
    words = np.arange(vocabulary_size)
    empty = np.zeros_like(words)
    frequency = np.bincount(text, minlength=vocabulary_size)
    frequency[START] = 0  # It is never predicted.
    levels = [Ngrams(empty, empty, words, frequency, words == START)]

    # At each position, the index of the n-gram that ends there, or -1 if it would cross a START.
    ending_here = text.astype(np.int64)
    for _ in range(1, order):
        ends = np.flatnonzero((ending_here[:-1] >= 0) & (text[1:] != START)) + 1
        if not len(ends):
            break
        keys, index, counts = np.unique(
            ending_here[ends - 1] * vocabulary_size + text[ends],
            return_inverse=True,
            return_counts=True,
        )
        context, word = np.divmod(keys, vocabulary_size)
        suffix = np.empty_like(keys)
        suffix[index] = ending_here[ends]
        levels.append(Ngrams(context, suffix, word, counts, levels[-1].opens_line[context]))
        ending_here.fill(-1)
        ending_here[ends] = index
    return levels
