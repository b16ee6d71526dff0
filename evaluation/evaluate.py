"""All the figures for some repaired lines, in one pass that keeps no text."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

from .bootstrap import Interval, bootstrap, check_bootstrap
from .pronoun_scores import PronounCounter, PronounScores
from .repair_score import RepairScore, Tally, tally_line
from .text_scores import Statistics, TextScore, TextScorer, add_statistics


class ScoredLine(NamedTuple):
    """Lines with the same `document` are resampled together. A `group` gets figures of its own."""

    translation: str | None
    repaired: str | None
    reference: str | None
    document: Hashable = None
    group: str | None = None


@dataclass(frozen=True)
class Evaluation(RepairScore):
    """`text` is by subset, "all_lines" or "changed_lines", and then by metric."""

    change_rate: float
    documents: int
    lines_without_reference: int
    intervals: dict[str, Interval | None]
    pronouns: PronounScores
    text: dict[str, dict[str, TextScore]]
    groups: dict[str, "Evaluation"]


def evaluate(
    lines: Iterable[ScoredLine], *, resamples: int = 1000, seed: int = 0, bleu: bool = True
) -> Evaluation:
    """BLEU and chrF are most of the cost, and `bleu=False` leaves both out."""
    check_bootstrap(resamples, seed)
    scorer = TextScorer()
    overall = _Totals()
    groups: dict[str, _Totals] = defaultdict(_Totals)
    for translation, repaired, reference, document, group in lines:
        tally = tally_line(translation, repaired, reference)
        texts = (translation or "", repaired or "", reference or "")
        has_reference = bool(reference and reference.strip())
        statistics = scorer.statistics(*texts) if bleu and has_reference else {}
        for totals in [overall] if group is None else [overall, groups[group]]:
            totals.documents[document] = totals.documents[document].plus(tally)
            if not has_reference:
                totals.without_reference += 1
                continue
            totals.pronouns.add(*texts)
            add_statistics(totals.all_lines, statistics)
            if repaired != translation:
                add_statistics(totals.changed_lines, statistics)

    return replace(
        overall.figures(scorer, resamples, seed),
        groups={name: groups[name].figures(scorer, resamples, seed) for name in sorted(groups)},
    )


@dataclass
class _Totals:
    documents: dict[Hashable, Tally] = field(default_factory=lambda: defaultdict(Tally))
    without_reference: int = 0
    pronouns: PronounCounter = field(default_factory=PronounCounter)
    all_lines: Statistics = field(default_factory=dict)
    changed_lines: Statistics = field(default_factory=dict)

    def figures(self, scorer: TextScorer, resamples: int, seed: int) -> Evaluation:
        score = RepairScore.of(reduce(Tally.plus, self.documents.values(), Tally()))
        return Evaluation(
            **vars(score),
            change_rate=round(score.changed / (score.lines or 1), 6),
            documents=len(self.documents),
            lines_without_reference=self.without_reference,
            intervals=bootstrap(self.documents.values(), resamples=resamples, seed=seed),
            pronouns=self.pronouns.scores(),
            text={
                "all_lines": scorer.scores(self.all_lines),
                "changed_lines": scorer.scores(self.changed_lines),
            },
            groups={},
        )
