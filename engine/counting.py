"""Counts edits, for a run's statistics, the review page and the summaries."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ..schemas.records import Edit
from ..schemas.review import is_decided, repaired_text
from ..schemas.run_folder import Counts


def count_line(
    counts: Counts, translation: str | None, edits: Sequence[Edit], step: int = 1
) -> None:
    """Adds a line's edits to `counts`, and the line if they change it. A `step` of -1 undoes it."""
    text = translation or ""
    counts.lines_changed += step * (repaired_text(text, edits) != text)
    count_edits(counts, edits, step)


def count_edits(counts: Counts, edits: Iterable[Edit], step: int = 1) -> None:
    """A proposal that changes several lines counts once."""
    for edit in edits:
        if edit.anchor is not None:
            continue
        counts.proposals += step
        counts.decisions += step * is_decided(edit)
        if edit.outcome == "applied":
            counts.edits_applied += step
            if edit.from_person and edit.to_person:
                counts.pronouns.setdefault(edit.from_person, Counter())[edit.to_person] += step
        else:
            counts.edits_dropped[edit.reason] += step
    counts.edits_dropped = +counts.edits_dropped
    counts.pronouns = {old: +news for old, news in counts.pronouns.items() if news.total()}
