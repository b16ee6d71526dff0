"""Pairs cues by time. An offset is how much later the translation's cues come, in ms."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .cues import Cue

# Below this `agreement`, two files agree little more than they would by chance.
POOR_AGREEMENT = 0.45
# Two subtitlers put the same boundary less than this far apart.
TOLERANCE = 750

_CHANCE = 0.38
_BIN = 250
_CANDIDATES = 24
_MOST_GAPS = 300_000
# How many cues may begin while an earlier one is still on screen.
_LOOK_BACK = 64
# Timing is judged this many cues at a time, and not at all on fewer than a third of that.
_STRETCH = 30


def find_offset(source: Sequence[Cue], translation: Sequence[Cue]) -> int:
    """The offset at which cues begin and end together, or 0 if none is convincing.

    Mere overlap would not tell: in a busy scene, any offset has plenty.
    """
    if not source or not translation:
        return 0
    theirs, ours = _times(source), _times(translation)
    sample = ours[:: 1 + len(ours) * len(theirs) // _MOST_GAPS]
    gaps = (sample[:, None] - theirs[None]).ravel()
    bins, votes = np.unique(np.round(gaps / _BIN), return_counts=True)
    peaks = bins[np.lexsort((abs(bins), -votes))[:_CANDIDATES]] * _BIN
    offsets = {int(round(np.median(gaps[abs(gaps - peak) <= _BIN]), -1)) for peak in peaks}
    fits = {offset: _fits(theirs, ours - offset) for offset in sorted({0, *offsets}, key=abs)}
    chosen = 0
    # Evenly spaced cues also fit a cue further on, so a larger offset must be clearly better.
    # And the fewer the cues, the better some offset fits by luck.
    convincing = min(POOR_AGREEMENT + 0.6 / min(len(ours), len(theirs)) ** 0.5, 0.8)
    for reach, needed in (TOLERANCE, 0), (np.inf, convincing):
        best = max((o for o in fits if abs(o) <= reach), key=lambda o: sum(fits[o]))
        misfit, least = 2 - sum(fits[chosen]), 2 - sum(fits[best])
        if least < 0.75 * misfit and max(fits[best]) >= needed:
            chosen = best
    return chosen


def agreement(source: Sequence[Cue], translation: Sequence[Cue], offset: int) -> float:
    """From 0 to 1: how well the boundaries of one file are found in the other."""
    if not source or not translation:
        return 0.0
    return max(_fits(_times(source), _times(translation) - offset))


def out_of_step(source: Sequence[Cue], translation: Sequence[Cue], offset: int) -> set[int]:
    """The indices of the translation's cues in stretches whose timing agrees only by chance.

    Such are all after a cut that one file lacks. With the wrong source, they get wrong edits.
    """
    if len(translation) < _STRETCH // 3:
        return set()
    found: set[int] = set()
    starts = [cue.start for cue in source]
    count = max(len(translation) // _STRETCH, 1)
    for first, stop in pairwise(len(translation) * n // count for n in range(count + 1)):
        stretch = translation[first:stop]
        start, end = stretch[0].start - offset, stretch[-1].end - offset
        near = source[max(bisect_left(starts, start) - 1, 0) : bisect_left(starts, end)]
        theirs = [cue for cue in near if cue.end > start]
        if agreement(theirs, stretch, offset) < _CHANCE and not _nest(theirs, stretch, offset):
            found.update(range(first, stop))
    return found


def links(source: Sequence[Cue], translation: Sequence[Cue], offset: int) -> list[tuple[int, ...]]:
    """For each cue of the translation, the indices of its source's. `source` is in time order."""
    starts = [cue.start for cue in source]
    found = []
    for cue in translation:
        start, length = cue.start - offset, _length(cue)
        stop = bisect_left(starts, start + length)
        # The time that they share, as a part of the shorter cue and of the longer.
        shares: dict[int, tuple[float, float]] = {}
        for index in range(max(0, stop - _LOOK_BACK), stop):
            other = _length(source[index])
            shared = min(start + length, starts[index] + other) - max(start, starts[index])
            if shared > 0.2 * min(length, other):
                shares[index] = shared / min(length, other), shared / max(length, other)
        linked = [index for index, (short, _) in shares.items() if short >= 0.5]
        if any(shares[index][1] >= 0.5 for index in linked):
            # With a good match at hand, a sign that stays up for the whole scene is none.
            linked = [index for index in linked if _length(source[index]) <= 3 * length]
        found.append(tuple(linked or sorted(shares, key=shares.__getitem__)[-1:]))
    return found


def _nest(source: Sequence[Cue], translation: Sequence[Cue], offset: int) -> bool:
    """Whether nearly every cue lies within a source cue, as when only the padding differs."""
    inside = [
        any(s.start <= t.start - offset and t.end - offset <= s.end for s in source)
        for t in translation
    ]
    return sum(inside) >= 0.9 * len(inside)


def _length(cue: Cue) -> int:
    return max(cue.end - cue.start, 1)


def _times(cues: Sequence[Cue]) -> np.ndarray:
    return np.array([(cue.start, cue.end) for cue in cues])


def _fits(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    return _found_in(one, other), _found_in(other, one)


def _found_in(times: np.ndarray, others: np.ndarray) -> float:
    distances = []
    for own, marks in zip(times.T, np.sort(others.T), strict=True):
        after = np.searchsorted(marks, own).clip(max=len(marks) - 1)
        distances.append(np.minimum(abs(marks[after] - own), abs(marks[after - 1] - own)))
    return float((1 - np.array(distances) / TOLERANCE).clip(0).mean())
