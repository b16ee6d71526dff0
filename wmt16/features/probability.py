"""Features from a language model's probabilities for the words that could fill the gap."""

from bisect import bisect
from collections.abc import Sequence

import numpy as np

from .hashing import Cues

# Nine bins.
_EDGES = np.log([0.001, 0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 0.8]).tolist()
_FLOOR = -8.0


def probability_cues(model: str, fillers: Sequence[str], scores: np.ndarray, classes: int) -> Cues:
    """`scores` are log probabilities of `fillers`, which start with the `classes` - 1 pronouns.

    The remaining fillers count together, as OTHER.
    """
    own = [*scores[: classes - 1].tolist(), float(np.logaddexp.reduce(scores[classes - 1 :]))]
    ranked = sorted(range(classes), key=own.__getitem__, reverse=True)
    common = [f"{model} bin {label} {bisect(_EDGES, score)}" for label, score in enumerate(own)]
    for rank, label in enumerate(ranked):
        # The rank three ways: exact, first or not, and among the first three or not.
        common.append(f"{model} rank {label} {rank}")
        common += [f"{model} top{top} {label}" for top in (1, 3) if rank < top]
    floored = [max(score, _FLOOR) for score in own]
    mean = sum(floored) / classes
    return Cues(
        common,
        [f"{model} best {fillers[int(scores.argmax())]}", f"{model} best two {ranked[:2]}"],
        {f"{model} {label}": (score - mean) / 4 for label, score in enumerate(floored)},
    )
