"""Pairs each placeholder's features with its class."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..cases import Case
from ..features.groups import Groups, case_features
from ..task import Direction, TaskLine


class Example(NamedTuple):
    groups: Groups
    label: int


def examples_of(
    lines: Sequence[TaskLine],
    cases: Sequence[Case],
    direction: Direction,
    fillers: Sequence[str],
    lm_scores: np.ndarray,
    encoder_scores: Mapping[int, np.ndarray],
) -> list[Example]:
    """`encoder_scores` has the rows of those cases that the encoder has read, by their number."""
    classes = direction.classes
    labels = [classes.index(label) for line in lines for label in line.classes]
    return [
        Example(case_features(case, fillers, len(classes), scores, encoder_scores.get(n)), label)
        for n, (case, scores, label) in enumerate(zip(cases, lm_scores, labels, strict=True))
    ]


def encoder_sample(cases: int, most: int) -> list[int]:
    """The numbers of the training cases that the encoder reads."""
    return sorted(random.Random(0).sample(range(cases), min(cases, most)))
