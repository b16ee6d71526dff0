"""Fits the decision model of each step: the gate, the classifier and the second opinion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..engine.judges.cascade.cascade import Cascade, linear_scores, widened
from ..engine.judges.cascade.decision import doubt, evidence_for, needs_second
from ..engine.judges.cascade.scores import Scores
from ..engine.judges.classifiers.batching import Scorer
from ..engine.judges.windows import Window
from ..schemas.errors import InputError
from ..schemas.pack import Manifest
from .calibration import BASE_PENALTY, PENALTY, Case, Table, fit, predict, tabulate

Weights = dict[str, float]
# A step also learns from lines that fall this far short of the threshold that leads to it.
_NEAR = 2 / 3
# The second opinion reads few lines, so its weights stay close to those of the step before.
_SECOND_PENALTY = 50.0


class Calibration:
    """Scores the cases once, for any number of fits. The judge's own weights play no part.

    As in a run, an encoder reads only the lines that the step before leaves in doubt. The weights
    stay as near to those of a `base` as the cases allow.
    """

    def __init__(self, judge: Cascade, cases: Sequence[Case], base: Manifest | None = None) -> None:
        assert judge.linear
        self._manifest, self._cases, self._base = judge.manifest, cases, base
        self._evidence = evidence_for(judge.manifest)
        scores = {n: linear_scores(case.window, judge.linear) for n, case in enumerate(cases)}
        self._cheap = _unread(self._tabulate(scores))
        self._first = self._second = None
        self.slots = len(self._cheap.weights)
        if judge.classifier is judge.linear:
            return
        if gate := self.fit().gate:
            odds = predict(self._cheap, gate.decision)
            doubted = (n for n in odds if doubt(cases[n].window, odds[n]) >= gate.threshold * _NEAR)
            scores = {n: scores[n] for n in doubted}
        if not scores:
            return
        scores = _with(scores, "classifier", judge.classifier, [case.window for case in cases])
        if not scores:
            raise InputError("No line of the dev set fits the encoder. Split the long lines.")
        self._first = self._tabulate(scores)
        if judge.second and (second := judge.manifest.second_opinion):
            odds = predict(self._first, self.fit().decision or {})
            least = second.threshold * _NEAR
            close = (
                n for n in odds if needs_second(cases[n].window, odds[n], self._manifest, least)
            )
            windows = [widened(case.window, second) for case in cases]
            if read := _with({n: scores[n] for n in close}, "second", judge.second, windows):
                self._second = self._tabulate(read)

    def fit(self, used: np.ndarray | None = None) -> Manifest:
        """The manifest with weights from the cases that `used` marks, or from all."""
        chosen = np.ones(len(self._cases), bool) if used is None else used
        manifest, base = self._manifest, self._base

        def fitted(table: Table | None, prior: Weights, penalty: float = PENALTY) -> Weights:
            return fit(table, chosen[table.cases], prior, penalty) if table else prior

        if base:
            own = base.decision or {}
            cheap = fitted(self._cheap, base.gate.decision if base.gate else own, BASE_PENALTY)
            decision = fitted(self._first, own, BASE_PENALTY) if manifest.encoder else cheap
        else:
            cheap = fitted(self._cheap, {})
            decision = fitted(self._first, cheap)
        gate, second = manifest.gate, manifest.second_opinion
        gate = gate and gate.model_copy(update={"decision": cheap})
        if second:
            prior = _second_prior(decision, base)
            weights = fitted(self._second, prior, _SECOND_PENALTY)
            second = second.model_copy(update={"decision": weights})
        return manifest.model_copy(
            update={"decision": decision, "gate": gate, "second_opinion": second}
        )

    def _tabulate(self, scores: dict[int, Scores]) -> Table:
        return tabulate(self._cases, scores, self._evidence)


def _second_prior(decision: Weights, base: Manifest | None) -> Weights:
    """`decision`, changed as the base's second opinion changes the base's."""
    if not (base and base.decision and base.second_opinion):
        return decision
    return {
        name: decision.get(name, 0) + weight - base.decision.get(name, 0)
        for name, weight in base.second_opinion.decision.items()
    }


def _with(
    scores: dict[int, Scores], field: str, scorer: Scorer[Window], windows: Sequence[Window]
) -> dict[int, Scores]:
    found = zip(scores, scorer.score([windows[n] for n in scores]), strict=True)
    return {n: replace(scores[n], **{field: rows}) for n, rows in found if rows is not None}


def _unread(table: Table) -> Table:
    """Without the evidence that needs an encoder."""
    kept = [at for at, name in enumerate(table.names) if "classifier" not in name]
    return replace(table, names=[table.names[at] for at in kept], features=table.features[:, kept])
