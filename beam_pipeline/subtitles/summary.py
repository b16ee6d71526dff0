"""What the command prints of a file that it has written."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from ...schemas.records import RepairedLine
from ...schemas.review import ReviewLine
from ..terminal import counted
from .episode import Episode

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
    if episode.offset:
        side = "later" if episode.offset > 0 else "earlier"
        yield f"  offset   {episode.offset / 1000:g} s: the translation's cues come {side}"
    if episode.unpaired:
        yield f"  unpaired {counted(episode.unpaired, 'cue')} for which no source cue fits the time"
    for reason, number in Counter(result.skip_reason or "" for result in results).items():
        if reason in _SKIPPED:
            yield f"  skipped  {counted(number, 'line')} {_SKIPPED[reason]}"
    proposals = [edit for result in results for edit in result.edits if edit.anchor is None]
    applied = Counter(
        f"{edit.from_person} to {edit.to_person}" for edit in proposals if edit.outcome == "applied"
    )
    dropped = Counter(edit.reason for edit in proposals if edit.outcome == "dropped")
    if applied:
        yield f"  changed  {counted(cues_changed, 'cue')}, by {_tally(applied, 'edit')}"
    else:
        yield "  changed  nothing: the output is an exact copy of the translation"
    if dropped:
        yield f"  dropped  {_tally(dropped, 'proposal')}"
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


def _tally(counts: Counter[str], noun: str) -> str:
    items = ", ".join(f"{name} {number:,}" for name, number in counts.most_common())
    return f"{counted(counts.total(), noun)} ({items})"
