"""Fits the decision model of each step: the gate, the classifier and the second opinion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..engine.judges.cascade.cascade import Cascade, linear_scores, widened
from ..engine.judges.cascade.decision import doubt, rival
from ..engine.judges.cascade.evidence import Scores
from ..engine.judges.classifiers.batching import Scorer
from ..engine.judges.windows import Window
from ..schemas.errors import InputError
from ..schemas.pack import Manifest
from .calibration import Case, Table, fit, predict, tabulate

# The second opinion also learns from lines that fall this far short of its threshold.
_NEAR = 2 / 3


class Calibration:
    """Scores the cases once, for any number of fits. The judge's own weights play no part."""

    def __init__(self, judge: Cascade, cases: Sequence[Case]) -> None:
        assert judge.linear
        self._manifest, self._cases = judge.manifest, cases
        cheap = {n: linear_scores(case.window, judge.linear) for n, case in enumerate(cases)}
        scores = _with(cheap, "classifier", judge.classifier, [c.window for c in cases])
        if not scores:
            raise InputError("No line of the dev set fits the encoder. Split the long lines.")
        self._first, self._second = self._tabulate(scores), None
        self.slots = len(self._first.weights)
        if judge.second and (second := judge.manifest.second_opinion):
            close = {n: scores[n] for n in self._close(self.fit(), second.threshold * _NEAR)}
            windows = [widened(case.window, second) for case in cases]
            if read := _with(close, "second", judge.second, windows):
                self._second = self._tabulate(read)

    def fit(self, used: np.ndarray | None = None) -> Manifest:
        """The manifest with weights from the cases that `used` marks, or from all."""
        chosen = np.ones(len(self._cases), bool) if used is None else used
        manifest, rows = self._manifest, chosen[self._first.cases]
        decision = fit(self._first, rows)
        gate, second = manifest.gate, manifest.second_opinion
        if gate:
            gate = gate.model_copy(update={"decision": fit(_unread(self._first), rows)})
        if second:
            table = self._second
            weights = fit(table, chosen[table.cases], decision) if table else decision
            second = second.model_copy(update={"decision": weights})
        return manifest.model_copy(
            update={"decision": decision, "gate": gate, "second_opinion": second}
        )

    def _tabulate(self, scores: dict[int, Scores]) -> Table:
        return tabulate(self._cases, scores, self._manifest.source_pronouns)

    def _close(self, manifest: Manifest, threshold: float) -> list[int]:
        """The cases that pass the gate, and where another person reaches `threshold`."""
        odds, gate = predict(self._first, manifest.decision or {}), manifest.gate
        close = [n for n in odds if rival(self._cases[n].window, odds[n]) >= threshold]
        if gate:
            odds = predict(self._first, gate.decision)
            close = [n for n in close if doubt(self._cases[n].window, odds[n]) >= gate.threshold]
        return close


def _with(
    scores: dict[int, Scores], field: str, scorer: Scorer[Window], windows: Sequence[Window]
) -> dict[int, Scores]:
    found = zip(scores, scorer.score([windows[n] for n in scores]), strict=True)
    return {n: replace(scores[n], **{field: rows}) for n, rows in found if rows is not None}


def _unread(table: Table) -> Table:
    """Without the evidence that needs an encoder."""
    kept = [at for at, name in enumerate(table.names) if "classifier" not in name]
    return replace(table, names=[table.names[at] for at in kept], features=table.features[:, kept])
