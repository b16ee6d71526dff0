"""Finds how a translation's times map to its source's, where one offset does not do.

All evidence is a log-likelihood ratio: how much likelier it is that a cue begins and ends where it
does if the files are in step, than by chance. So exact times give much evidence either way, and
loose ones, such as Whisper's, give little against a stretch of a file that is otherwise in step.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .cues import Cue

_FILM, _CINEMA, _PAL = 24_000 / 1001, 24.0, 25.0
# How many times longer the translation runs, and its frame rate and the source's if it does.
RATES = {
    theirs / ours: (ours, theirs)
    for ours in (_FILM, _CINEMA, _PAL)
    for theirs in (_FILM, _CINEMA, _PAL)
    if ours != theirs
}
# Evidence enough to believe one of the many offsets and rates that are tried.
CONVINCING = 12.0

# Times are rounded to steps of this many milliseconds. The next three are in steps.
_STEP = 100
_HOUR = 36_000
_LONGEST_CUTS = 3000
_NEARBY = 150
# The mean distance between the two files' boundaries: one timing, two subtitlers, a machine.
_SPREADS = (100, 300, 700)
# The share of boundaries that only one file has.
_UNMATCHED = 0.25
# A cue's end says much the same as the next one's start.
_DISCOUNT = 0.7
# The evidence that it takes for a stretch, and for a whole file, to match nothing.
_TO_NOTHING = 6.0
_ALL_NOTHING = 1.0


@dataclass(frozen=True)
class Sync:
    """A time of the source, times `rate`, plus `offset` milliseconds, is the translation's."""

    offset: int
    rate: float = 1.0


class Evidence:
    """Neither file may be empty, and their cues are in the order of time."""

    def __init__(self, source: Sequence[Cue], translation: Sequence[Cue]) -> None:
        theirs, self._ours = times(source), times(translation)
        steps, origin = _on_grid(self._ours)
        is_on_grid = steps[:, 0] + origin == np.round(self._ours[:, 0] / _STEP)
        self._weights = _DISCOUNT * weights(translation) * is_on_grid
        marks, self._origin = _on_grid(theirs, margin=_NEARBY)
        size = marks.max() + 2 * _NEARBY
        counts = [np.bincount(side, minlength=size) for side in marks.T]
        self._curves = [np.array([_curve(side, spread) for side in counts]) for spread in _SPREADS]

    def of(self, sync: Sync) -> float:
        return max(self._total(curve, sync) for curve in self._curves)

    def best(self) -> Sync:
        """The offset and rate with the most evidence. Another rate than 1 must earn its place."""
        length = self._curves[0].shape[1]
        placed = {rate: _on_grid(self._ours / rate) for rate in (1.0, *RATES)}
        size = 1 << int(length + max(marks.max() for marks, _ in placed.values())).bit_length()
        spectra = [np.fft.rfft(curve - np.log(_UNMATCHED), size) for curve in self._curves]
        found: list[tuple[float, Sync]] = []
        for rate, (marks, origin) in placed.items():
            own = np.fft.rfft([np.bincount(side, self._weights, size) for side in marks.T]).conj()
            for spectrum in spectra:
                totals = np.fft.irfft((spectrum * own).sum(axis=0))
                peak = int(totals.argmax())
                lag = peak if peak < length else peak - size
                offset = round((origin - self._origin - lag) * _STEP * rate)
                found.append((totals[peak] - CONVINCING / 2 * (rate != 1), Sync(offset, rate)))
        return max(found, key=lambda candidate: candidate[0])[1]

    def shifts(self, sync: Sync) -> list[int | None]:
        """For each cue, how many ms later than `sync` says its source is, or None if nowhere.

        It changes at a cut that only one file has. This is the Viterbi path over all shifts.
        """
        curve = max(self._curves, key=lambda curve: self._total(curve, sync))
        count = 2 * _LONGEST_CUTS + 1
        padded = np.pad(curve, ((0, 0), (count, count)), constant_values=np.log(_UNMATCHED))
        firsts = (self._marks(sync) + count - _LONGEST_CUTS).clip(0, padded.shape[1] - count)
        # The last state is that of matching nothing.
        entry = np.full(count + 1, CONVINCING)
        entry[[_LONGEST_CUTS, -1]] = _TO_NOTHING
        scores, since = -entry, np.zeros(count + 1, int)
        scores[[_LONGEST_CUTS, -1]] = 0, -_ALL_NOTHING
        leaders = []
        for index, ((start, end), weight) in enumerate(zip(firsts, self._weights, strict=True)):
            scores[:-1] += weight * (
                padded[0, start : start + count] + padded[1, end : end + count]
            )
            leader = int(scores.argmax())
            leaders.append((leader, int(since[leader])))
            entering = scores[leader] - entry
            since[entering > scores] = index + 1
            np.maximum(scores, entering, out=scores)
        path: list[int | None] = []
        while (stop := len(leaders) - len(path)) > 0:
            state, first = leaders[stop - 1]
            path += [None if state == count else (state - _LONGEST_CUTS) * _STEP] * (stop - first)
        return path[::-1]

    def _marks(self, sync: Sync) -> np.ndarray:
        return np.round((self._ours - sync.offset) / sync.rate / _STEP).astype(int) - self._origin

    def _total(self, curve: np.ndarray, sync: Sync) -> float:
        marks = self._marks(sync).clip(0, curve.shape[1] - 1)
        return float(self._weights @ (curve[0, marks[:, 0]] + curve[1, marks[:, 1]]))


def times(cues: Sequence[Cue]) -> np.ndarray:
    return np.array([(cue.start, cue.end) for cue in cues])


def weights(cues: Sequence[Cue]) -> np.ndarray:
    """How much each cue counts, up to 1. A sign that is typeset frame by frame is many cues."""
    return np.diff([cue.start for cue in cues], prepend=-np.inf).clip(max=1000) / 1000


def _on_grid(times: np.ndarray, margin: int = 0) -> tuple[np.ndarray, int]:
    """The times as steps since an origin, and that origin. Stray ones are moved to the edge."""
    steps = np.round(times / _STEP).astype(int)
    early, middle, late = np.percentile(steps, [5, 50, 95], method="nearest")
    steps = steps.clip(
        max(early, middle - 11 * _HOUR) - _HOUR, min(late, middle + 11 * _HOUR) + _HOUR
    )
    origin = int(steps.min()) - margin
    return steps - origin, origin


def _curve(counts: np.ndarray, spread: int) -> np.ndarray:
    """For each step, the evidence from a boundary of the translation that falls there."""
    kernel = np.exp(-abs(np.arange(-40, 41)) * _STEP / spread)
    in_step = np.convolve(counts, kernel / kernel.sum(), "same")
    nearby = np.convolve(counts, np.full(2 * _NEARBY, 0.5 / _NEARBY), "same")
    by_chance = np.maximum(nearby, counts.mean())
    return np.log(_UNMATCHED + (1 - _UNMATCHED) * in_step / by_chance)
