"""Chooses the n-grams that a model of limited size keeps."""

from collections.abc import Sequence

import numpy as np

from .counts import Ngrams
from .smoothing import Estimates, Masks


def most_useful(levels: Sequence[Ngrams], unpruned: Sequence[Estimates], max_ngrams: int) -> Masks:
    """Keep all unigrams, and the `max_ngrams` longer n-grams that would be missed most.

    The loss is the log-likelihood that an n-gram's own occurrences would lose without it, less one
    occurrence: having been seen once says little about being seen again.
    """
    losses = []
    for level, own, below in zip(levels[1:], unpruned[1:], unpruned, strict=False):
        without = (own.backoff[level.context] + own.share) * below.probability[level.suffix]
        losses.append((level.count - 1) * np.log(own.probability / without))

    # An ARPA file must list the context and the suffix of each n-gram. These get at least its
    # loss, and the stable sort puts them first in a tie.
    for n in reversed(range(1, len(losses))):
        np.maximum.at(losses[n - 1], levels[n + 1].context, losses[n])
        np.maximum.at(losses[n - 1], levels[n + 1].suffix, losses[n])
    ranking = np.argsort(-np.concatenate(losses), kind="stable")
    keep = np.zeros(len(ranking), bool)
    keep[ranking[:max_ngrams]] = True
    return [np.ones(len(levels[0]), bool), *np.split(keep, np.cumsum([*map(len, losses)])[:-1])]
