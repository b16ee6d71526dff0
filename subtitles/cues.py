"""Finds the cues of an SRT, WebVTT or ASS/SSA file, and where in the file their text lies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from ..schemas.errors import InputError

Format = Literal["SRT", "WebVTT", "ASS"]
SUFFIXES: dict[str, Format] = {".srt": "SRT", ".vtt": "WebVTT", ".ass": "ASS", ".ssa": "ASS"}

_ROW = re.compile(r"([^\r\n]*)(?:\r{0,2}\n|\r|\Z)")
_TIME = r"-?(?:\d{1,4}:)?\d{1,3}:\d{1,2}(?:[,.:]\d{1,6})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*[-–—]+ ?>\s*({_TIME})(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"\s*-?\d+:\S+\s*-->")
_SECTION = re.compile(r"^\s*\[(?:script info|events)\]\s*$", re.I)
_FIELDS = "layer start end style name marginl marginr marginv effect text".split()


@dataclass(frozen=True, slots=True)
class Cue:
    """Times are in milliseconds. `text` is as the file has it, from the offset `at`."""

    start: int
    end: int
    at: int
    text: str
    speaker: str | None = None
    style: str = ""


class _Row(NamedTuple):
    number: int
    at: int
    text: str


def parse(text: str, name: str) -> tuple[Format, list[Cue]]:
    """The format, told by the content, and the cues in the file's order. Errors name `name`."""
    rows = [_Row(n, found.start(), found[1]) for n, found in enumerate(_ROW.finditer(text), 1)]
    timed = [index for index, row in enumerate(rows) if _TIMING.fullmatch(row.text)]
    head = rows[: timed[0]] if timed else rows
    if any(_SECTION.match(row.text) for row in head):
        return "ASS", list(_events(rows, name))
    is_vtt = any(row.text.lstrip().startswith("WEBVTT") for row in head)
    for row in rows:
        if _MEANT_AS_TIMING.match(row.text) and not _TIMING.fullmatch(row.text):
            raise _unreadable(name, row, "00:01:02,500 --> 00:01:04,000")
    if not timed and not is_vtt and text.strip():
        raise InputError(f"{name} has no timed cues. Give an SRT, WebVTT or ASS/SSA file.")
    cues = []
    for index, following in pairwise([*timed, len(rows)]):
        body = _payload(rows[index + 1 : following], is_vtt, following == len(rows))
        at, stop = (body[0].at, body[-1].at + len(body[-1].text)) if body else (rows[index].at, 0)
        start, end = re.findall(_TIME, rows[index].text)[:2]
        cues.append(Cue(_milliseconds(start), _milliseconds(end), at, text[at:stop]))
    return "WebVTT" if is_vtt else "SRT", cues


def clock(milliseconds: int) -> str:
    minutes, seconds = divmod(max(milliseconds, 0) // 1000, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _payload(rows: Sequence[_Row], is_vtt: bool, is_last: bool) -> Sequence[_Row]:
    """Of the rows between two timings, those that are text."""
    filled = [row for row in rows if row.text.strip()]
    if filled and not is_last and filled[-1].text.strip(" \t\ufeff").isdecimal():
        # The next cue's number, unless a blank row parts it from the timing and none from the text.
        number = filled[-1]
        if number is rows[-1] or not rows[max(rows.index(number) - 1, 0)].text.strip():
            filled.pop()
    if not is_vtt:
        return filled
    # After a blank row come comments, styles and the next cue's identifier.
    begun = filled[0].number if filled else 0
    ends = (r.number for r in rows if not r.text or (r.number > begun and r.text.isspace()))
    end = next(ends, None)
    return [row for row in filled if end is None or row.number < end]


def _events(rows: Sequence[_Row], name: str) -> Iterator[Cue]:
    fields = _FIELDS
    for row in rows:
        kind, _, rest = row.text.partition(":")
        kind = kind.strip().lower()
        if kind == "format":
            listed = [field.strip().lower().replace("actor", "name") for field in rest.split(",")]
            if {"start", "end"} <= set(listed) and listed[-1] == "text":
                fields = listed
        elif kind == "dialogue":
            event = dict(zip(fields, rest.split(",", len(fields) - 1), strict=False))
            times = [event.get(field, "").strip() for field in ("start", "end")]
            if "text" not in event or not all(re.fullmatch(_TIME, time) for time in times):
                raise _unreadable(name, row, f"Dialogue: {','.join(fields)}")
            speaker = event.get("name", "").strip()
            yield Cue(
                _milliseconds(times[0]),
                _milliseconds(times[1]),
                row.at + len(row.text) - len(event["text"]),
                event["text"],
                None if speaker.lower() in ("", "default") else speaker,
                event.get("style", "").strip(),
            )


def _milliseconds(time: str) -> int:
    parts = re.findall(r"\d+", time)
    fraction = parts.pop() if len(parts) == 4 or re.search("[,.]", time) else "0"
    seconds = sum(int(part) * 60**place for place, part in enumerate(reversed(parts)))
    return (seconds * 1000 + int(fraction.ljust(3, "0")[:3])) * (-1 if time[0] == "-" else 1)


def _unreadable(name: str, row: _Row, example: str) -> InputError:
    return InputError(
        f'{name}, line {row.number}: "{row.text.strip()[:60]}" can\'t be read as a cue. '
        f'Give it the form "{example}".'
    )
