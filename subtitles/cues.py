"""Finds the cues of an SRT, WebVTT or ASS/SSA file, and where in the file their text lies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple, cast

from ..schemas.errors import InputError
from .timestamps import Timing, milliseconds, resembles_timing, timings_in

Format = Literal["SRT", "WebVTT", "ASS"]
SUFFIXES: dict[str, Format] = {".srt": "SRT", ".vtt": "WebVTT", ".ass": "ASS", ".ssa": "ASS"}

_ROW = re.compile(r"([^\r\n]*)(?:\r{0,2}\n|\r|\Z)")
# Comments, styles and regions.
_VTT_BLOCK = re.compile(r"NOTE(?:\s|$)|(?:STYLE|REGION)\s*$")
_NUMBER = re.compile(r"[\s\ufeff\u200e\u200f]*(\d{1,9})[\s\u200e\u200f]*")
_EXAMPLE = "00:01:02,500 --> 00:01:04,000"
_SECTION = re.compile(r"^\s*\[(?:script info|events)\]\s*$", re.I)
_EVENT = re.compile(r"[:：] ?(?:Marked=)?\d+, ?\d:\d\d:\d\d\.\d\d, ?\d:\d\d:\d\d\.\d\d,")
_NOT_SHOWN = (";", "!", "comment", "picture", "sound", "movie", "command")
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
    timing: Timing | None = None


def parse(text: str, name: str) -> tuple[Format, list[Cue]]:
    """The format, told by the content, and the cues in the file's order. Errors name `name`."""
    # A download that was cut off leaves NULs, and DOS ended a file with Ctrl-Z.
    text = text.rstrip("\0\x1a")
    rows = [_Row(n, found.start(), found[1]) for n, found in enumerate(_ROW.finditer(text), 1)]
    head = list(takewhile(lambda row: not _is_timed(row), rows))
    if any(_SECTION.match(row.text) for row in head):
        return "ASS", list(_events(rows, name))
    is_vtt = any(row.text.lstrip().startswith("WEBVTT") for row in head)
    rows = list(_timings_apart(rows, name))
    timed = [index for index, row in enumerate(rows) if row.timing]
    if not timed and not is_vtt and text.strip():
        raise InputError(f"{name} has no timed cues. Give an SRT, WebVTT or ASS/SSA file.")
    cues = []
    for index, following in pairwise([*timed, len(rows)]):
        between, is_last = rows[index + 1 : following], following == len(rows)
        body = _without_number(between, is_last)
        if is_vtt:
            body = _vtt_text(body, between, is_last)
        _check_one_cue(rows[index - 1] if index else None, body, name)
        at, stop = (body[0].at, body[-1].at + len(body[-1].text)) if body else (rows[index].at, 0)
        timing = cast(Timing, rows[index].timing)
        cues.append(Cue(timing.start, timing.end, at, text[at:stop]))
    return "WebVTT" if is_vtt else "SRT", cues


def clock(milliseconds: int) -> str:
    minutes, seconds = divmod(max(milliseconds, 0) // 1000, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _is_timed(row: _Row) -> bool:
    return not row.text.startswith(";") and bool(timings_in(row.text))


def _timings_apart(rows: Iterable[_Row], name: str) -> Iterator[_Row]:
    """Gives each timing a row of its own, where a translator has joined it to a number or text."""
    count = 0
    for row in rows:
        if row.text.startswith("NOTE ") and "-->" not in row.text:
            yield row
            continue
        done = 0
        for timing in [*timings_in(row.text), None]:
            text = row.text[done : timing.at if timing else None]
            if resembles_timing(text):
                raise _unreadable(name, row, _EXAMPLE)
            if timing:
                count += 1
                text = text.rstrip().removesuffix(f" {count}")
            if text.strip() or not (timing or done):
                yield _Row(row.number, row.at + done, text)
            if timing:
                yield _Row(row.number, row.at + timing.at, "-->", timing)
                done = timing.stop


def _without_number(rows: Sequence[_Row], is_last: bool) -> list[_Row]:
    """Of the rows between two timings, those that are neither blank nor the next cue's number."""
    filled = [row for row in rows if row.text.strip()]
    # It is text if a blank row parts it from the next timing, and none from the text.
    if filled and not is_last and _number(filled[-1]) is not None:
        number = filled[-1]
        if number is rows[-1] or not rows[max(rows.index(number) - 1, 0)].text.strip():
            filled.pop()
    return filled


def _vtt_text(filled: Sequence[_Row], rows: Sequence[_Row], is_last: bool) -> list[_Row]:
    """Leaves out what follows a cue's text: comments, styles and the next cue's identifier.

    An empty row ends the text, unless the text begins after one, as in a double-spaced file.
    """
    text: list[_Row] = []
    kept = set(filled)
    for previous, row in zip([None, *rows], rows, strict=False):
        if not row.text and text and rows[0].text:
            break
        if row not in kept:
            continue
        if previous and not previous.text.strip():
            is_identifier = row is rows[-1] and not is_last and (text or not previous.text)
            if is_identifier or _VTT_BLOCK.match(row.text):
                break
        text.append(row)
    return text


def _check_one_cue(number: _Row | None, body: Sequence[_Row], name: str) -> None:
    """Refuses text that runs into the next cue, whose timing is missing or past recognition."""
    own = _number(number) if number else None
    for before, row, after in zip(body, body[1:], body[2:], strict=False):
        if own is not None and _number(row) == own + 1 and row.number > before.number + 1:
            raise _unreadable(name, after, _EXAMPLE)


def _number(row: _Row) -> int | None:
    found = _NUMBER.fullmatch(row.text)
    return int(found[1]) if found else None


def _events(rows: Sequence[_Row], name: str) -> Iterator[Cue]:
    fields = _FIELDS
    for row in rows:
        # A translator may have made the colon full-width.
        kind, _, rest = row.text.replace("：", ":").partition(":")
        rest = row.text[len(row.text) - len(rest) :]
        kind = kind.strip().lstrip("\ufeff").lower()
        # An event whose keyword was translated, or that was joined to the one before.
        stray = _EVENT.search(rest if kind == "dialogue" else row.text)
        if stray and not kind.startswith(_NOT_SHOWN):
            raise _unreadable(name, row, f"Dialogue: {','.join(fields)}")
        if kind == "format":
            listed = [field.strip().lower().replace("actor", "name") for field in rest.split(",")]
            if {"start", "end"} <= set(listed) and listed[-1] == "text":
                fields = listed
        elif kind == "dialogue":
            event = dict(zip(fields, rest.split(",", len(fields) - 1), strict=False))
            start, end = (milliseconds(event.get(field, "")) for field in ("start", "end"))
            if "text" not in event or start is None or end is None:
                raise _unreadable(name, row, f"Dialogue: {','.join(fields)}")
            speaker = event.get("name", "").strip()
            yield Cue(
                start,
                end,
                row.at + len(row.text) - len(event["text"]),
                event["text"],
                None if speaker.lower() in ("", "default") else speaker,
                event.get("style", "").strip(),
            )


def _unreadable(name: str, row: _Row, example: str) -> InputError:
    return InputError(
        f'{name}, line {row.number}: "{row.text.strip()[:60]}" can\'t be read as a cue. '
        f'Give it the form "{example}".'
    )
