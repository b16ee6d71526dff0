"""What the classifiers found in a line, and vectors with one number for each person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ....schemas.persons import PERSONS
from ..classifiers.alignment import Tie

Row = dict[str, np.ndarray]
"""A slot's evidence: by feature, a number for each person."""


@dataclass(frozen=True, slots=True)
class Scores:
    """Log probabilities, a row a slot, and `LinearClassifier.she_over_he`.

    A pack of format 1 has no `ties`.
    """

    classifier: np.ndarray
    linear: np.ndarray
    she_over_he: float
    second: np.ndarray | None = None
    ties: Sequence[Tie] = ()


@lru_cache(maxsize=1024)
def one_hot(*persons: str) -> np.ndarray:
    row = np.array([person in persons for person in PERSONS], float)
    row.flags.writeable = False
    return row


def weighted_counts(weighted: Iterable[tuple[str, float]]) -> np.ndarray:
    counts = np.zeros(len(PERSONS))
    for person, weight in weighted:
        counts[PERSONS.index(person)] += weight
    return counts


NOBODY = one_hot()
HE_SHE = one_hot("he", "she")
THIRD = one_hot("he", "she", "they")
SPEAKERS = one_hot("I", "you", "we")
SHE_NOT_HE = one_hot("she") - one_hot("he")
# The persons that share a weight.
GROUPS = {"he_she": HE_SHE, **{name: one_hot(name) for name in ("I", "you", "it", "we", "they")}}
