"""Confidence intervals from resampling whole documents, whose lines are not independent."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ..schemas.errors import InputError
from .repair_score import Tally

Interval = tuple[float, float]


def bootstrap(
    documents: Iterable[Tally], *, resamples: int = 1000, seed: int = 0
) -> dict[str, Interval | None]:
    """95% percentile intervals, from one Tally for each document, in any order.

    A resample in which a ratio has nothing to divide by is left out of that ratio's interval. An
    interval is None if that leaves none, or if there are fewer than two documents.
    """
    lines, better, worse, neutral, swappable, closer = resampled(
        documents, len(Tally._fields), resamples, seed
    )
    return {
        "better": interval(better, np.ones_like(lines), 0),
        "worse": interval(worse, np.ones_like(lines), 0),
        "precision": interval(better, better + worse, 3),
        "net_repaired": interval(closer / 2, swappable, 3),
        "change_rate": interval(better + worse + neutral, lines, 6),
    }


def resampled(
    documents: Iterable[tuple[int, ...]], width: int, resamples: int, seed: int
) -> np.ndarray:
    """Each document has `width` counts. Gives a row for each, with its total in every resample."""
    check_bootstrap(resamples, seed)
    kinds = sorted(Counter(documents).items())
    tallies = np.array([tally for tally, _ in kinds], float).reshape(-1, width)
    frequency = np.array([count for _, count in kinds], int)
    size = frequency.sum()

    # Drawing how often each distinct tally comes up is the same as drawing documents, and its
    # cost hardly grows with their number.
    rng = np.random.default_rng(seed)
    draws = (rng.multinomial(size, frequency / size) for _ in range(resamples if size > 1 else 0))
    return np.array([draw @ tallies for draw in draws]).reshape(-1, width).T


def check_bootstrap(resamples: int, seed: int) -> None:
    for name, value in (("resamples", resamples), ("seed", seed)):
        if value < 0:
            raise InputError(f"{name} is {value}. Give a number that is at least 0.")


def interval(numerators: np.ndarray, denominators: np.ndarray, digits: int) -> Interval | None:
    defined = denominators > 0
    if not defined.any():
        return None
    low, high = np.quantile(numerators[defined] / denominators[defined], [0.025, 0.975])
    return round(float(low), digits), round(float(high), digits)
