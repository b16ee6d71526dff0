"""Reads a cue's times, also as a translator that took them for text has left them."""

import re
from typing import NamedTuple

_MARKS = "\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
# Character for character, so that offsets hold.
_PLAIN = str.maketrans("：，、،．。＞－ー−–—‐‑―" + _MARKS, ":,,,..>--------" + " " * len(_MARKS))

_TIME = r"-?(?:\d{1,4}:)?\d{1,3}:\d{1,2}(?:[,.:]\d{1,6})?"
# With a fraction of a second, which tells it from a time that someone speaks of.
_FULL_TIME = (
    r"(?<!\d)(?:\d{1,4} ?: ?)?\d{1,3} ?: ?\d{1,2}(?: ?[,.] ?\d{3}|[,.]\d{1,6}|:\d{3})(?!\d)"
)
_HEAD = r"(?:>|&(?:amp;)?(?:gt|#62); ?)"
_ARROW = rf"(?:(?:[-=] ?){{1,4}}{_HEAD}{{1,2}}|-{{0,2}}[→⟶⇒➔➜➝➞➡]\ufe0f?)"
# What may follow the times: WebVTT's settings, such as "line:0", and SRT's, such as "X1:40".
_SETTING = r"(?:[a-z]+|[ALSTD]|[XY][12]):\S+|(?:vertical|line|position|size|align|region): \S+"
_SETTINGS = rf"(?:\.(?!\S))?(?:\s++(?:{_SETTING}))*+\s*+"

_ALONE = re.compile(rf"\s*+({_TIME})\s*+(?:-++ ?>|--{_HEAD})\s*+({_TIME})(?!\S){_SETTINGS}")
_ANYWHERE = re.compile(rf"({_FULL_TIME})\s*+{_ARROW}\s*+({_FULL_TIME}){_SETTINGS}")
_SRT_TIME = r"(?<![\d<])\d\d ?: ?\d\d ?: ?\d\d ?[,.] ?\d{3}"
_RESEMBLES = re.compile(
    rf"^\s*+-?\d++:\S+\s*+-->|{_FULL_TIME}\s*+{_ARROW}|{_ARROW}\s*+{_FULL_TIME}"
    rf"|{_SRT_TIME}\D{{0,12}}{_SRT_TIME}"
)


class Timing(NamedTuple):
    """`start` and `end` are in milliseconds. Its row has it from the offset `at` to `stop`."""

    start: int
    end: int
    at: int
    stop: int


def timings_in(row: str) -> list[Timing]:
    if ":" not in row and "：" not in row:
        return []
    row = row.translate(_PLAIN)
    first = _ALONE.match(row)
    # In "00:00:04, 200", the fraction is not the cue's text.
    if first and (fuller := _ANYWHERE.search(row)) and fuller.start() < first.end():
        first = first if first.end() >= fuller.end() else None
    found = [*filter(None, [first]), *_ANYWHERE.finditer(row, first.end() if first else 0)]
    return [Timing(_value(match[1]), _value(match[2]), *match.span()) for match in found]


def resembles_timing(text: str) -> bool:
    """Whether text in which `timings_in` finds none was still meant as a timing."""
    return bool(_RESEMBLES.search(text.translate(_PLAIN)))


def milliseconds(time: str) -> int | None:
    """Of a time by itself, such as "0:01:02.50"."""
    time = "".join(time.translate(_PLAIN).split())
    return _value(time) if re.fullmatch(_TIME, time) else None


def _value(time: str) -> int:
    parts = re.findall(r"\d+", time)
    has_fraction = len(parts) == 4 or re.search(r"[,.]|:\d{3}$", time)
    fraction = parts.pop() if has_fraction else "0"
    seconds = sum(int(part) * 60**place for place, part in enumerate(reversed(parts)))
    return (seconds * 1000 + int(fraction.ljust(3, "0")[:3])) * (-1 if time[0] == "-" else 1)
