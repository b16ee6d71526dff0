"""Fills placeholders with a lemmatised n-gram model, as the task's baseline does."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..engine.editing.lm_file import load_lm
from ..engine.editing.lm_tokens import tokenise
from .task import NONE, TaskLine, lemma_and_tag

ORDER = 5


@lru_cache(maxsize=1 << 16)
def lm_words(token: str) -> tuple[str, ...]:
    """What the language model sees of a target token or a removed word."""
    return () if token == NONE else tuple(tokenise(lemma_and_tag(token)[0]))


class GapLm:
    """`fillers` are the words to try. NONE among them is the empty word, which has no penalty."""

    def __init__(self, path: Path, fillers: Sequence[str]) -> None:
        self._model = load_lm(path)
        self._fillers = [lm_words(filler) for filler in fillers]

    def scores(self, lines: Iterable[TaskLine]) -> np.ndarray:
        """The log probability of each filler, with a row for each placeholder."""
        rows = [row for line in lines for row in self._line_scores(line)]
        scores = np.array(rows).reshape(-1, len(self._fillers)) * np.log(10)
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    def _line_scores(self, line: TaskLine) -> list[list[float]]:
        places = [gap.target for gap in line.gaps]
        if not places:
            return []
        words = [lm_words(token) for token in line.target]
        for at in places:
            words[at] = ()
        # Placeholders within one n-gram are filled in turn, then again given each other's words.
        interact = any(second - first < ORDER for first, second in pairwise(places))
        rows = {}
        for at in places * (1 + interact):
            rows[at] = row = self._gap_scores(words, at)
            words[at] = self._fillers[row.index(max(row))]
        return list(rows.values())

    def _gap_scores(self, words: Sequence[tuple[str, ...]], at: int) -> list[float]:
        """Words beyond the n-grams that cover the gap add the same to each filler's score."""
        left = [word for token in words[:at] for word in token]
        right = [word for token in words[at + 1 :] for word in token]
        start, end = len(left) < ORDER - 1, len(right) < ORDER - 1
        left, right = left[1 - ORDER :], right[: ORDER - 1]
        return [
            self._model.score(" ".join([*left, *filler, *right]), start, end)
            for filler in self._fillers
        ]
