"""Builds the lemmatised model of the target language, and scores the training file fairly."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from ...training.lm.build import build_lm
from ..gap_lm import ORDER, GapLm, lm_words
from ..task import NONE, OTHER, Direction, TaskLine
from .splits import gap_folds, line_folds

_OTHER_WORDS = 20
_FOLDS = 4


def choose_fillers(lines: Iterable[TaskLine], direction: Direction) -> tuple[str, ...]:
    """The pronouns, the empty word, and the words that most often make up OTHER."""
    counts = Counter(
        words[0]
        for line in lines
        for label, removed in zip(line.classes, line.removed, strict=True)
        if label == OTHER and len(words := lm_words(removed)) == 1
    )
    others = [word for word, _ in counts.most_common() if direction.class_of(word) == OTHER]
    return (*direction.target_pronouns, NONE, *others[:_OTHER_WORDS])


def build_target_lm(lines: Iterable[TaskLine], output: Path) -> None:
    build_lm(map(_restored, lines), output, order=ORDER)


def held_out_scores(lines: Sequence[TaskLine], fillers: Sequence[str]) -> np.ndarray:
    """Scores each placeholder by a model that has not read its line.

    The pack's own model knows the answers, and a classifier would learn to trust it blindly.
    """
    of_line, of_gap = line_folds(lines, _FOLDS), gap_folds(lines, _FOLDS)
    scores = np.zeros((len(of_gap), len(fillers)))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "fold.arpa"
        for fold in np.unique(of_gap):
            build_target_lm(compress(lines, of_line != fold), path)
            scores[of_gap == fold] = GapLm(path, fillers).scores(compress(lines, of_line == fold))
    return scores


def _restored(line: TaskLine) -> str:
    tokens = list(line.target)
    for gap, label, removed in zip(line.gaps, line.classes, line.removed, strict=True):
        tokens[gap.target] = removed if label == OTHER else label
    return " ".join(word for token in tokens for word in lm_words(token))
