"""Pairs cues by time. An offset is how much later the translation's cues come, in ms."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from .cues import Cue
from .sync import CONVINCING, Evidence, Sync, times

# Below this `agreement`, two files agree little more than they would by chance.
POOR_AGREEMENT = 0.45
# From here on, one file has taken its times from the other.
EXACT_AGREEMENT = 0.9
# Two subtitlers put the same boundary less than this far apart.
TOLERANCE = 750

_BIN = 250
_CANDIDATES = 24
_MOST_GAPS = 300_000
# How many cues may begin while an earlier one is still on screen.
_LOOK_BACK = 64
# So many cues at once are a sign that is typeset frame by frame, or damaged times.
_CROWD = 24
# The timing of fewer cues than this can't show that they are out of step.
_FEW_CUES = 10
# Times that were rounded to whole seconds leave gaps that differ by up to this much.
_SAME_GAP = 1000


@dataclass(frozen=True)
class Alignment:
    """`links` has, for each cue of the translation, the indices of its source's.

    In a stretch whose timing matches nothing they are empty, and `guesses` has those on screen.
    `cuts` are the translation's times at which the offset changes. `agreement` is from 0 to 1, and
    `is_doubtful` if neither that nor anything else shows the files to be in step.
    """

    links: list[tuple[int, ...]]
    guesses: list[tuple[int, ...]]
    sync: Sync
    agreement: float = 0.0
    is_doubtful: bool = False
    cuts: Sequence[int] = ()
    by_order: bool = False


def align(source: Sequence[Cue], translation: Sequence[Cue], offset: int | None) -> Alignment:
    """Both are in the order of time. A given `offset` is trusted, and nothing else is tried."""
    if not source or not translation:
        return Alignment([()] * len(translation), [()] * len(translation), Sync(offset or 0))
    evidence = Evidence(source, translation)
    sync = Sync(find_offset(source, translation))
    shifts: list[int | None] = [0] * len(translation)
    if offset is not None:
        # It is seldom exact, and need not be.
        judged = sync if abs(sync.offset - offset) <= TOLERANCE else Sync(offset)
        sync = Sync(offset)
    else:
        best = evidence.best()
        is_other = best.rate != 1 or abs(best.offset - sync.offset) > TOLERANCE
        if is_other and evidence.of(best) > max(evidence.of(sync), 0) + CONVINCING:
            sync = best
        judged = sync
        if len(translation) >= _FEW_CUES:
            shifts = _needed(evidence.shifts(sync), source, _moved(translation, sync))
    moved = _moved(translation, sync, shifts)
    guesses = _links(source, moved)
    linked = [() if shift is None else own for shift, own in zip(shifts, guesses, strict=True)]
    fit = agreement(source, _moved(translation, judged, shifts), 0)
    is_exact = fit >= EXACT_AGREEMENT and all(linked)
    by_order = offset is None and not is_exact and _gaps_agree(source, _moved(translation, sync))
    if by_order:
        linked = [_in_order(n, source, moved[n], indices) for n, indices in enumerate(linked)]
    known = [(cue, s) for cue, s in zip(translation, shifts, strict=True) if s is not None]
    cuts = [cue.start for (_, old), (cue, new) in pairwise(known) if abs(new - old) > TOLERANCE]
    is_shown = by_order or cuts or fit >= POOR_AGREEMENT or evidence.of(judged) >= CONVINCING / 2
    return Alignment(linked, guesses, sync, fit, not is_shown, cuts, by_order)


def find_offset(source: Sequence[Cue], translation: Sequence[Cue]) -> int:
    """The offset at which cues begin and end together, or 0 if none is convincing.

    Mere overlap would not tell: in a busy scene, any offset has plenty.
    """
    if not source or not translation:
        return 0
    theirs, ours = times(source), times(translation)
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
    return max(_fits(times(source), times(translation) - offset))


def _moved(cues: Sequence[Cue], sync: Sync, shifts: Sequence[int | None] = ()) -> list[Cue]:
    """The translation's cues at the source's times."""
    moved = np.round((times(cues) - sync.offset) / sync.rate).astype(int).tolist()
    return [
        replace(cue, start=start + (shift or 0), end=end + (shift or 0))
        for cue, (start, end), shift in zip(cues, moved, shifts or [0] * len(cues), strict=True)
    ]


def _needed(
    shifts: Sequence[int | None], source: Sequence[Cue], translation: Sequence[Cue]
) -> list[int | None]:
    """Drops a slight shift, and any for a stretch that agrees where it is.

    In such a stretch, the translation has many cues of its own, such as a song's or signs.
    """
    starts = [cue.start for cue in source]
    kept: list[int | None] = []
    for shift, run in groupby(shifts):
        stretch = translation[len(kept) : len(kept) + len(list(run))]
        first, stop = (bisect_left(starts, at) for at in (stretch[0].start, stretch[-1].end))
        if shift is None:
            stays = agreement(source[first:stop], stretch, 0) >= POOR_AGREEMENT
        else:
            stays = abs(shift) <= TOLERANCE
        kept += [0 if stays else shift] * len(stretch)
    return kept


def _gaps_agree(source: Sequence[Cue], translation: Sequence[Cue]) -> bool:
    """Whether both have the same cues: as many, and nearly all as far from the one before."""
    if len(source) != len(translation) or len(source) < 4:
        return False
    differences = abs(np.diff(times(source) - times(translation), axis=0))
    return bool((differences <= _SAME_GAP).mean(axis=0).max() >= 0.85)


def _in_order(
    index: int, source: Sequence[Cue], cue: Cue, by_time: tuple[int, ...]
) -> tuple[int, ...]:
    """The source's cue at the same place, unless another clearly has this one's times."""

    def distance(other: int) -> int:
        return abs(source[other].start - cue.start) + abs(source[other].end - cue.end)

    is_misplaced = distance(index) > 2 * _SAME_GAP
    return by_time if is_misplaced and any(distance(n) <= TOLERANCE for n in by_time) else (index,)


def _links(source: Sequence[Cue], translation: Sequence[Cue]) -> list[tuple[int, ...]]:
    starts, lengths = [cue.start for cue in source], [_length(cue) for cue in source]
    # A translator keeps the times. Such twins pair, whatever else is on screen with them.
    twins: dict[tuple[int, int], list[int]] = {(cue.start, cue.end): [] for cue in translation}
    for index, cue in enumerate(source):
        twins.get((cue.start, cue.end), []).append(index)
    taken = {index for indices in twins.values() for index in indices}
    found = []
    for cue in translation:
        start, length, own = cue.start, _length(cue), twins[cue.start, cue.end]
        stop = bisect_left(starts, start + length)
        near = range(max(0, stop - _LOOK_BACK), stop)
        if own:
            near = sorted([*own[: _CROWD + 1], *(index for index in near if index not in taken)])
        # The time that they share, as a part of the shorter cue and of the longer.
        shares: dict[int, tuple[float, float]] = {}
        for index in near:
            other = lengths[index]
            shared = min(start + length, starts[index] + other) - max(start, starts[index])
            if shared > 0.2 * min(length, other):
                shares[index] = shared / min(length, other), shared / max(length, other)
        linked = [index for index, (short, _) in shares.items() if short >= 0.5]
        if any(shares[index][1] >= 0.5 for index in linked):
            # With a good match at hand, a sign that stays up for the whole scene is none.
            linked = [index for index in linked if lengths[index] <= 3 * length]
        linked = linked or sorted(shares, key=shares.__getitem__)[-1:]
        if len(linked) > _CROWD:
            linked = [index for index in linked if shares[index][1] >= 0.5]
        found.append(tuple(linked) if len(linked) <= _CROWD else ())
    return found


def _length(cue: Cue) -> int:
    return max(cue.end - cue.start, 1)


def _fits(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    return _found_in(one, other), _found_in(other, one)


def _found_in(cues: np.ndarray, others: np.ndarray) -> float:
    distances = []
    for own, marks in zip(cues.T, np.sort(others.T), strict=True):
        after = np.searchsorted(marks, own).clip(max=len(marks) - 1)
        distances.append(np.minimum(abs(marks[after] - own), abs(marks[after - 1] - own)))
    return float((1 - np.array(distances) / TOLERANCE).clip(0).mean())
