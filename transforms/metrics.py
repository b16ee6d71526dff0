"""The Beam metrics that the transforms report. docs/operating/streaming.md lists them."""

from collections.abc import Sequence

from apache_beam.metrics.metric import Metrics

from ..engine.counting import count_line
from ..schemas.records import Line, RepairedLine
from ..schemas.run_folder import Counts
from ..schemas.usage import Usage

NAMESPACE = "pronoun_repair"


def count(name: str, amount: int = 1) -> None:
    if amount:
        Metrics.counter(NAMESPACE, name).inc(amount)


def observe(name: str, value: int) -> None:
    Metrics.distribution(NAMESPACE, name).update(value)


def count_results(lines: Sequence[Line], results: Sequence[RepairedLine]) -> None:
    counts = Counts(lines=len(lines))
    for line, result in zip(lines, results, strict=True):
        if result.edits:
            count_line(counts, line.translation, result.edits)
        if result.skip_reason:
            counts.skipped[result.skip_reason] += 1
    for name in "lines", "lines_changed", "proposals", "edits_applied":
        count(name, getattr(counts, name))
    for reason, amount in counts.edits_dropped.items():
        count(f"edits_dropped_{reason}", amount)
    for reason, amount in counts.skipped.items():
        count(f"lines_skipped_{reason}", amount)


def count_usage(usage: Usage) -> None:
    for name in "requests", "prompt_tokens", "completion_tokens":
        count(f"judge_{name}", getattr(usage, name))
