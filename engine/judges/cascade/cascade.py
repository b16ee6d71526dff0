"""A pack's classifiers and decision models, cheapest first: windows in, verdicts out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ....schemas.pack import Manifest, SecondOpinion
from ....schemas.records import Verdict
from ...packs.pack import Pack
from ..classifiers.batching import Scorer
from ..classifiers.linear import LinearClassifier
from ..classifiers.loading import Host, here, load_classifier, load_linear, load_second
from ..windows import Window
from .decision import (
    Evidence,
    decide,
    doubt,
    evidence_for,
    needs_second,
    rival,
    unchanged,
    verdicts,
    weigh,
)
from .scores import Scores
from .slips import has_slipped

# A weaker rival than this becomes no proposal, so the line is spared the check.
_SLIP_CHECKED_FROM = 0.2


@dataclass(frozen=True)
class Cascade:
    """Without `linear`, there is no decision model, and the classifier overrides."""

    manifest: Manifest
    classifier: Scorer[Window]
    linear: LinearClassifier | None = None
    second: Scorer[Window] | None = None

    @classmethod
    def load(cls, pack: Pack, host: Host = here) -> Self:
        classifier, linear = load_classifier(pack, host), None
        if pack.manifest.decision is not None:
            linear = classifier if isinstance(classifier, LinearClassifier) else load_linear(pack)
        return cls(pack.manifest, classifier, linear, load_second(pack, host))

    def judge(self, windows: Sequence[Window]) -> list[list[Verdict] | None]:
        """None for a line that needs the classifier and is too long for it."""
        if self.linear is None:
            found = zip(windows, _checked(self.classifier, windows), strict=True)
            return [None if scores is None else verdicts(w, np.exp(scores)) for w, scores in found]
        found = zip(windows, self._cascade(windows, self.linear), strict=True)
        return [None if odds is None else self._decide(w, odds, self.linear) for w, odds in found]

    def check(self, window: Window) -> None:
        """Raises unless every classifier can score the window, however easy it is."""
        for scorer in filter(None, (self.linear, self.classifier, self.second)):
            _checked(scorer, [window])

    @cached_property
    def _evidence(self) -> Evidence:
        return evidence_for(self.manifest)

    def _decide(self, window: Window, odds: np.ndarray, linear: LinearClassifier) -> list[Verdict]:
        if (
            self.manifest.format > 1
            and rival(window, odds) > _SLIP_CHECKED_FROM
            and has_slipped(window, linear)
        ):
            return unchanged(window)
        return decide(window, odds, self.manifest)

    def _cascade(
        self, windows: Sequence[Window], linear: LinearClassifier
    ) -> list[np.ndarray | None]:
        """Each step reads only the lines that the one before left in doubt."""
        manifest, scores = self.manifest, [linear_scores(window, linear) for window in windows]
        odds: dict[int, np.ndarray] = {}

        def update(indices: Sequence[int], weights: dict[str, float]) -> None:
            for n in indices:
                odds[n] = weigh(self._evidence(windows[n], scores[n]), weights)

        unsettled: Sequence[int] = range(len(windows))
        if gate := manifest.gate:
            update(unsettled, gate.decision)
            unsettled = [n for n in unsettled if doubt(windows[n], odds[n]) >= gate.threshold]
        if self.classifier is not linear:
            read = _scored(self.classifier, {n: windows[n] for n in unsettled})
            for n in unsettled:
                odds.pop(n, None)
            for n in (unsettled := list(read)):
                scores[n] = replace(scores[n], classifier=read[n])
        update(unsettled, manifest.decision or {})
        if self.second and (second := manifest.second_opinion):
            close = [
                n
                for n in unsettled
                if needs_second(windows[n], odds[n], manifest, second.threshold)
            ]
            read = _scored(self.second, {n: widened(windows[n], second) for n in close})
            for n in read:
                scores[n] = replace(scores[n], second=read[n])
            update(list(read), second.decision)
        return [odds.get(n) for n in range(len(windows))]


def linear_scores(window: Window, linear: LinearClassifier) -> Scores:
    """Until an encoder has read the line, the linear model stands in for it."""
    ties = linear.ties(window.line)
    own = _numbers(linear.log_probabilities(window, ties))
    return Scores(own, own, linear.she_over_he(window), ties=ties)


def widened(window: Window, second: SecondOpinion) -> Window:
    """With the context that the second encoder reads."""
    return replace(window, left_context=second.left_context, right_context=second.right_context)


def _scored(scorer: Scorer[Window], windows: dict[int, Window]) -> dict[int, np.ndarray]:
    found = zip(windows, _checked(scorer, list(windows.values())), strict=True)
    return {n: scores for n, scores in found if scores is not None}


def _checked(scorer: Scorer[Window], windows: Sequence[Window]) -> list[np.ndarray | None]:
    return [None if scores is None else _numbers(scores) for scores in scorer.score(windows)]


def _numbers(scores: np.ndarray) -> np.ndarray:
    if np.isnan(scores).any():
        raise FloatingPointError("the classifier's scores are not numbers")
    return scores
