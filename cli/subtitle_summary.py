"""What the command prints of a file that it has written."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from ..engine.counting import count_edits
from ..review.lines import ReviewLine
from ..schemas.messages import counted
from ..schemas.records import RepairedLine
from ..schemas.review import REVIEWER
from ..schemas.run_folder import Counts
from ..subtitles.episode import Episode
from .edit_counts import applied_edits, by_kind

_SAMPLES = 10
_SKIPPED = {
    "too_long": "too long to read",
    "error": "on which the repair failed",
    "unanswered": "that the judge did not answer",
    "other_language": "whose source is in another language",
}


def summary(
    title: str,
    episode: Episode,
    results: Sequence[RepairedLine],
    lines: Sequence[ReviewLine],
    cues_changed: int,
    with_samples: bool,
) -> Iterator[str]:
    track = episode.translation
    yield title
    is_ascii = track.file.data == track.file.text.encode("ascii", "ignore")
    encoding = "ASCII" if is_ascii else track.file.encoding
    yield f"  read     {counted(len(track.cues), 'cue')} of {track.format} in {encoding}"
    yield from (f"  {label:<8} {text}" for label, text in episode.remarks)
    for reason, number in Counter(result.skip_reason or "" for result in results).items():
        if reason in _SKIPPED:
            yield f"  skipped  {counted(number, 'line')} {_SKIPPED[reason]}"
    counts = Counts()
    count_edits(counts, (e for line in lines for e in line.edits if e.reason != REVIEWER))
    if cues_changed:
        reworded = sum(edit.reason == REVIEWER for line in lines for edit in line.edits)
        causes = [applied_edits(counts)] * bool(counts.edits_applied)
        causes += [f"a reviewer's wording of {counted(reworded, 'line')}"] * bool(reworded)
        yield f"  changed  {counted(cues_changed, 'cue')}, by {' and '.join(causes)}"
    else:
        yield "  changed  nothing: the output is an exact copy of the translation"
    if counts.edits_dropped:
        yield f"  dropped  {by_kind(counts.edits_dropped, 'proposal')}"
    if decided := sum(bool(x.decision and x.decision.wording is not None) for x in lines):
        yield f"  decided  {counted(decided, 'line')}, by a reviewer"
    for line in lines:
        for edit in line.edits:
            if edit.outcome == "applied" and edit.start in line.warnings:
                yield f"  flagged  the edit at {line.place}: {line.warnings[edit.start].lower()}"
    changed = [line for line in lines if with_samples and line.wording != line.translation]
    for line in changed[:_SAMPLES]:
        yield ""
        for lead, text in (f"{line.place}  - ", line.translation), ("+ ", line.wording):
            yield f"{lead:>11}" + textwrap.shorten(text or "", 200, placeholder=" ...")
    if changed:
        yield ""
    if len(changed) > _SAMPLES:
        yield f"And {counted(len(changed) - _SAMPLES, 'more line')}, which --report shows."
