"""sacreBLEU's BLEU and chrF, before and after the repair.

Both are functions of statistics that add up over lines. Only sacreBLEU's underscored methods give
those, but with them each line is tokenised once, however many subsets it is in, and none is kept.
The tests hold the results to `corpus_score`.
"""

from dataclasses import dataclass

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

# By metric, a row of statistics for the translation and one for the repaired text.
Statistics = dict[str, np.ndarray]


@dataclass(frozen=True)
class TextScore:
    before: float
    after: float
    signature: str


class TextScorer:
    def __init__(self) -> None:
        self._metrics: dict[str, Metric] = {"bleu": BLEU(), "chrf": CHRF()}

    def statistics(self, translation: str, repaired: str, reference: str) -> Statistics:
        texts = [translation] if repaired == translation else [translation, repaired]
        statistics = {}
        for name, metric in self._metrics.items():
            rows = metric._extract_corpus_statistics(texts, [[reference] * len(texts)])
            statistics[name] = np.array([rows[0], rows[-1]])
        return statistics

    def scores(self, total: Statistics) -> dict[str, TextScore]:
        """Empty if no line was added to `total`."""
        scores = {}
        for name, rows in total.items():
            metric = self._metrics[name]
            before, after = (metric._compute_score_from_stats(row).score for row in rows.tolist())
            scores[name] = TextScore(before, after, str(metric.get_signature()))
        return scores


def add_statistics(total: Statistics, line: Statistics) -> None:
    for name, rows in line.items():
        total[name] = total.get(name, 0) + rows
