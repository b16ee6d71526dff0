"""What the command prints of a file that it has written."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from ..engine.counting import count_edits
from ..schemas.messages import counted
from ..schemas.records import RepairedLine
from ..schemas.review import ReviewLine
from ..schemas.run_folder import Counts
from ..subtitles.episode import Episode
from .edit_counts import applied_edits, by_kind

_SAMPLES = 10
_SKIPPED = {"too_long": "too long to read", "error": "on which the repair failed"}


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
    count_edits(counts, (edit for result in results for edit in result.edits))
    if counts.edits_applied:
        yield f"  changed  {counted(cues_changed, 'cue')}, by {applied_edits(counts)}"
    else:
        yield "  changed  nothing: the output is an exact copy of the translation"
    if counts.edits_dropped:
        yield f"  dropped  {by_kind(counts.edits_dropped, 'proposal')}"
    for line in lines:
        for edit in line.edits:
            if edit.outcome == "applied" and edit.start in line.notes:
                yield f"  flagged  the edit at {line.place}: {line.notes[edit.start].lower()}"
    changed = [
        (line, result.repaired)
        for line, result in zip(lines, results, strict=True)
        if with_samples and result.repaired != line.translation
    ]
    for line, repaired in changed[:_SAMPLES]:
        yield ""
        for lead, text in (f"{line.place}  - ", line.translation), ("+ ", repaired):
            yield f"{lead:>11}{textwrap.shorten(text or '', 200, placeholder=' ...')}"
    if changed:
        yield ""
    if len(changed) > _SAMPLES:
        yield f"And {counted(len(changed) - _SAMPLES, 'more line')}, which --report shows."
