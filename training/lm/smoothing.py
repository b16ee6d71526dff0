"""Turns n-gram counts into probabilities.

Both methods have the form p(w | h) = share(hw) + backoff(h) * p(w | h less its first word), which
ends in the uniform distribution. A backoff weight is whatever the kept n-grams' shares leave over,
so each distribution sums to one however much is pruned.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .counts import Ngrams

Smoothing = Literal["kneser-ney", "laplace"]
Floats = NDArray[np.floating]
Masks = Sequence[NDArray[np.bool_]]

# For text so small or so regular that the estimates fall outside their range.
_DEFAULT_DISCOUNTS = (0.5, 1.0, 1.5)


@dataclass(frozen=True)
class Estimates:
    """For the n-grams of one order. `backoff` is by context: it lines up with the order below."""

    share: Floats
    probability: Floats
    backoff: Floats


def estimate(levels: Sequence[Ngrams], kept: Masks, smoothing: Smoothing) -> list[Estimates]:
    lower = np.array([1 / (len(levels[0]) - 1)])  # Every word but <s>.
    estimates = []
    for level, keep, share in zip(levels, kept, _SHARES[smoothing](levels, kept), strict=True):
        share = share * keep
        backoff = 1.0 - np.bincount(level.context, share, minlength=len(lower))
        lower = share + backoff[level.context] * lower[level.suffix]
        estimates.append(Estimates(share, lower, backoff))
    return estimates


def _kneser_ney(levels: Sequence[Ngrams], kept: Masks) -> list[Floats]:
    """Interpolated modified Kneser-Ney, with three discounts for each order."""
    shares = []
    counts = levels[-1].count
    for n in reversed(range(len(levels))):
        level = levels[n]
        discounted = counts - _discounts(counts)[np.minimum(counts, 3)]
        shares.append(discounted / np.bincount(level.context, counts)[level.context])
        if n:
            # The order below counts each kept extension once. It has to stand in for a pruned
            # one, so it takes over all of that one's count.
            below = levels[n - 1]
            inherited = np.bincount(level.suffix, np.where(kept[n], 1, counts), len(below))
            counts = np.where(below.opens_line, below.count, inherited.astype(np.int64))
    return shares[::-1]


def _discounts(counts: NDArray[np.integer]) -> Floats:
    """What to take from a count of 0, 1, 2, and 3 or more."""
    having = np.bincount(np.minimum(counts, 5), minlength=6)
    if having[1:5].all():
        ratio = having[1] / (having[1] + 2 * having[2])
        discounts = [k - (k + 1) * ratio * having[k + 1] / having[k] for k in (1, 2, 3)]
        if min(discounts) > 0:
            return np.array([0, *discounts])
    return np.array([0, *_DEFAULT_DISCOUNTS])


def _laplace(levels: Sequence[Ngrams], kept: Masks) -> list[Floats]:
    """Add-one smoothing: (c(hw) + 1) / (c(h) + V), for the longest context that a word has.

    The lower orders are uniform, but for the first words of a line.
    """
    shares = []
    for level in levels:
        counts = level.count if level is levels[-1] else level.count * level.opens_line
        totals = np.bincount(level.context, counts) + len(levels[0]) - 1
        shares.append(counts / totals[level.context])
    return shares


_SHARES: dict[Smoothing, Callable[[Sequence[Ngrams], Masks], list[Floats]]] = {
    "kneser-ney": _kneser_ney,
    "laplace": _laplace,
}
