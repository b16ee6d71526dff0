"""An Evaluation as plain-text tables."""

from collections.abc import Sequence

from .evaluate import Evaluation
from .key_score import COUNTS, KeyScore

_METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF"}
_FORMATS = {
    "lines": ",",
    "changed": ",",
    "change_rate": ".2%",
    "better": ",.0f",
    "worse": ",.0f",
    "neutral": ",",
    "precision": ".3f",
    "swappable": ",",
    "net_repaired": ".3f",
}
_Rows = list[list[str]]


def format_evaluation(evaluation: Evaluation, by: str = "group") -> str:
    """`by` is what the groups are, such as "system"."""
    tables = [_repair_rows(evaluation), _pronoun_rows(evaluation), _text_rows(evaluation)]
    blocks = [aligned(rows) for rows in [*tables, _group_rows(evaluation, by)] if len(rows) > 1]
    signatures = [
        f"{_METRIC_NAMES[name]}|{score.signature}"
        for name, score in evaluation.text["all_lines"].items()
    ]
    return "\n\n".join(filter(None, [*blocks, "\n".join(signatures)]))


def format_key_score(score: KeyScore, by: str = "group") -> str:
    rows = [[by or "by the key", *COUNTS, "right", "95% interval", "net_fixed", "95% interval"]]
    for name, part in [("all", score), *score.groups.items()]:
        row = [name if name.isprintable() else ascii(name)]
        row += [f"{getattr(part, count):,}" for count in COUNTS]
        for ratio, bounds in part.intervals.items():
            row += [f"{getattr(part, ratio):.3f}", " to ".join(f"{x:.3f}" for x in bounds or ())]
        rows.append(row)
    return aligned(rows)


def _figure(evaluation: Evaluation, name: str) -> str:
    return format(getattr(evaluation, name), _FORMATS[name])


def _interval(evaluation: Evaluation, name: str) -> str:
    bounds = evaluation.intervals.get(name) or ()
    return " to ".join(format(bound, _FORMATS[name]) for bound in bounds)


def _change(before: float, after: float, digits: int = 3) -> str:
    return f"{before:.{digits}f} -> {after:.{digits}f}"


def _repair_rows(evaluation: Evaluation) -> _Rows:
    return [
        ["repair", "", "95% interval"],
        ["documents", f"{evaluation.documents:,}", ""],
        *([name, _figure(evaluation, name), _interval(evaluation, name)] for name in _FORMATS),
    ]


def _pronoun_rows(evaluation: Evaluation) -> _Rows:
    before, after = evaluation.pronouns.all_lines.values()
    rows = [["pronoun", "in reference", "precision", "recall", "F1"]]
    for person, old in before.classes.items():
        new = after.classes[person]
        pairs = (old.precision, new.precision), (old.recall, new.recall), (old.f1, new.f1)
        rows.append([person, f"{old.support:,}", *(_change(*pair) for pair in pairs)])
    if before.classes:
        recall = _change(before.macro_recall, after.macro_recall)
        rows.append(["macro", "", "", recall, _change(before.macro_f1, after.macro_f1)])
    return rows


def _text_rows(evaluation: Evaluation) -> _Rows:
    return [
        ["text", *_METRIC_NAMES.values()],
        *(
            [subset.replace("_", " "), *(_change(s.before, s.after, 2) for s in scores.values())]
            for subset, scores in evaluation.text.items()
            if scores
        ),
    ]


def _group_rows(evaluation: Evaluation, by: str) -> _Rows:
    counts = ("lines", "changed", "better", "worse")
    rows = [[by, *counts, "precision", "95% interval", "net_repaired", "95% interval"]]
    for name, group in evaluation.groups.items():
        row = [name if name.isprintable() else ascii(name)]
        row += [_figure(group, count) for count in counts]
        for ratio in ("precision", "net_repaired"):
            row += [_figure(group, ratio), _interval(group, ratio)]
        rows.append(row)
    return rows


def aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in rows
    )
