"""A feature group's names and values, and their hashing for the shared linear learner."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...engine.judges.classifiers.features import Features, feature_group, joined_features

# The learner's step and penalty are the same for all features, so their scale says which to trust.
_COMMON, _LEXICAL, _AMOUNT = 0.45, 0.45, 0.18


class Cues(NamedTuple):
    """`common` features have a few values each, and `lexical` ones name words."""

    common: Sequence[str] = ()
    lexical: Sequence[str] = ()
    amounts: Mapping[str, float] = {}


def hashed(cues: Cues, pronoun: str) -> Features:
    """A cue means one thing for "sie" and another for "es", so each pronoun has its own weights."""
    return joined_features(
        feature_group((f"{pronoun} {name}" for name in cues.common), _COMMON),
        feature_group((f"{pronoun} {name}" for name in cues.lexical), _LEXICAL),
        (
            np.array([_bucket(name) for name in cues.amounts], int),
            _AMOUNT * np.array([*cues.amounts.values()], np.float32),
        ),
    )


@lru_cache(maxsize=4096)
def _bucket(name: str) -> int:
    return int(feature_group([name])[0][0])


def together(groups: Iterable[Features]) -> Features:
    return joined_features(*groups)
