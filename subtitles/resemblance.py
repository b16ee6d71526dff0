"""Tells by the text alone whether a translation's cues stand beside their sources.

A translator that is given numbered cues may join two or split one, and every later text then stands
under another cue's times. The times show nothing, but each text resembles a neighbour's source more
than its own: in length, punctuation, numbers, Latin words and spelled-out pronouns.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ..engine.languages import Language
from ..engine.slots import find_slots

_IN_STEP = 6
_LAGS = np.arange(-_IN_STEP, _IN_STEP + 1)
# The log-odds against a slip at any one cue, and what each further cue of distance adds to that.
_SLIP, _FURTHER = 10.0, 1.5
# How sure it must be of a slip, and how sure that a cue next to one is outside it.
_SURE, _SAFE = 0.95, 0.9

_CORRELATION = 0.8
_ODD_LENGTHS = 0.1
# For each kind of clue, how often a translation has it if its source does.
_KEPT = {"?": 0.85, "!": 0.6, "…": 0.5, "quote": 0.5, "number": 0.7, "word": 0.7, "person": 0.8}
_MARKS = {"?": r"\?", "!": "!", "…": r"\.\.\.|・・・", "quote": '["“”「」『』]'}

_Clue = tuple[str, str]


class Resemblance:
    """How far each of `texts` resembles the source at its place in `sources`, and those near it.

    In the stretches `slipped` the texts belong to other sources, and in `unrelated` to none.
    """

    def __init__(
        self, sources: Sequence[str], texts: Sequence[str], language: Language | None
    ) -> None:
        self.slipped: list[range] = []
        self.unrelated: list[range] = []
        self._evidence = np.zeros((len(texts), len(_LAGS)))
        if len(texts) < 4:
            return
        self._evidence = _evidence(sources, texts, language).clip(-8, 8)
        states, stop = _states(self._evidence), 0
        for is_doubted, run in groupby(states[:, _IN_STEP] < _SAFE):
            first, stop = stop, stop + len(list(run))
            chances = states[first:stop]
            if is_doubted and chances[:, _IN_STEP].min() <= 1 - _SURE:
                found = self.unrelated if chances[:, -1].mean() > 0.5 else self.slipped
                # The cue before holds two sources' text, or half of one's.
                found.append(range(max(first - 1, 0), stop))

    def confirms(self, places: Sequence[int]) -> bool:
        """Whether these texts clearly fit their own sources, and better than any others."""
        totals = self._evidence[places].sum(axis=0)
        return totals[_IN_STEP] > max(np.delete(totals, _IN_STEP).max(), 0) + _SLIP


def _evidence(
    sources: Sequence[str], texts: Sequence[str], language: Language | None
) -> np.ndarray:
    """By text and lag, the log-likelihood ratio that it translates the source that far away."""
    count = len(texts)
    others = np.arange(count)[:, None] + _LAGS
    exists, others = (others >= 0) & (others < count), others.clip(0, count - 1)

    theirs, ours = _lengths(sources)[others], _lengths(texts)[:, None]
    spread = 1 - _CORRELATION**2
    ratio = np.exp(ours**2 / 2 - (ours - _CORRELATION * theirs) ** 2 / (2 * spread)) / spread**0.5
    evidence = np.log(_ODD_LENGTHS + (1 - _ODD_LENGTHS) * ratio)

    wanted = [_source_clues(source, language) for source in sources]
    present = [_clues(text) | {("person", s.person) for s in find_slots(text)} for text in texts]
    counts = Counter(clue for clues in present for clue in clues)
    # For each source's clues, what it says if a text lacks one, and if it has it.
    odds = [[(c, _odds(c, counts[c], count)) for c in clues if counts[c]] for clues in wanted]
    evidence += [
        [sum(says[clue in clues] for clue, says in odds[other]) for other in row]
        for clues, row in zip(present, others.tolist(), strict=True)
    ]
    return evidence * exists


def _lengths(texts: Sequence[str]) -> np.ndarray:
    """Their logarithms, as standard scores."""
    lengths = np.log([3 + sum(map(str.isalnum, text)) for text in texts])
    return ((lengths - lengths.mean()) / max(lengths.std(), 0.25)).clip(-2.5, 2.5)


def _clues(text: str) -> set[_Clue]:
    text = unicodedata.normalize("NFKC", text).lower()
    return {
        *((kind, "") for kind, mark in _MARKS.items() if re.search(mark, text)),
        *(("number", number) for number in re.findall(r"\d+", text)),
        *(("word", word) for word in re.findall("[a-z]{2,}", text)),
    }


def _source_clues(source: str, language: Language | None) -> set[_Clue]:
    clues = _clues(source)
    if language:
        clues |= {("person", person) for person in language.pronouns.overt(source)}
        if re.search(language.question, source):
            clues.add(("?", ""))
    return clues


def _odds(clue: _Clue, having: int, count: int) -> tuple[float, float]:
    # A name or a number comes up in bursts, so it is likelier nearby than in the whole file.
    by_chance = min(max(having / count, 0.05), 0.95)
    kept = max(_KEPT[clue[0]], by_chance)
    return np.log((1 - kept) / (1 - by_chance)), np.log(kept / by_chance)


def _states(evidence: np.ndarray) -> np.ndarray:
    """For each text, the probability of each lag, and last that it has no source nearby.

    This is the forward-backward algorithm.
    """
    distances = np.pad(abs(_LAGS[:, None] - _LAGS), (0, 1), constant_values=1)
    np.fill_diagonal(distances, 0)
    moves = np.where(distances, np.exp(-_SLIP - _FURTHER * (distances - 1)), 1)
    likelihoods = np.exp(np.pad(evidence, ((0, 0), (0, 1))))
    forward, backward = np.empty_like(likelihoods), np.empty_like(likelihoods)
    ahead, behind = np.eye(len(moves))[_IN_STEP], np.ones(len(moves))
    for n in range(len(evidence)):
        ahead = ahead @ moves * likelihoods[n]
        forward[n] = ahead = ahead / ahead.sum()
        backward[-1 - n] = behind = behind / behind.sum()
        behind = moves @ (behind * likelihoods[-1 - n])
    both = forward * backward
    return both / both.sum(axis=1, keepdims=True)
