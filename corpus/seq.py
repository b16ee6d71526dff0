"""Orders lines by a seq that is text, such as 12, 1.10, 0:01:30 or 5/1/2024 10:00.

Some values can be read in several ways. `SeqClues` chooses one way for a whole column.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain

from dateutil import parser

from .formats.text import UnfitError

# The likeliest comes first. "dotted" puts 1.10 after 1.9, as for scenes and their lines.
_NOTATIONS = ("decimal", "dotted", "decimal comma", "month first", "day first", "year first")
# Not a way to read a value: it says that the column is to be ignored.
FILE_ORDER = "file order"

_DOTTED = re.compile(r"\d{1,11}(?:[._-]\d{1,4}){1,3}")
_THOUSANDS = re.compile(r"-?\d{1,3}(?:[, ]\d{3})+(?:\.\d+)?")
_COMMA = re.compile(r"-?\d+,\d+")
_FRAMES = re.compile(r"(\d+)[:;](\d\d)[:;](\d\d)[:;](\d{1,3})")
_DATE = re.compile(r"(\d{1,4})([/.-])(\d\d?)\2(\d{1,4})((?:[ T,].*)?)")
# What tells a date or a time of day from any other text that dateutil would make one of.
_MOMENT = re.compile(r"\d/\d|\d[ -][a-z]{3}|[a-z]{3}\.?[ -]\d|\d ?[ap]\.?m", re.IGNORECASE)
_JAPANESE_DATE = [
    (r"\(.\)|.曜日", ""),
    (r"(\d)[年月] ?", r"\1/"),
    (r"(\d)日", r"\1 "),
    (r"(\d)時 ?(\d+)分", r"\1:\2"),
    (r"(\d+)秒", r":\1"),
    (r"午前 ?([\d:]+)", r"\1 AM"),
    (r"午後 ?([\d:]+)", r"\1 PM"),
]
_LEAP_YEAR = datetime(2000, 1, 1)
# Past this many documents, their last values are forgotten.
_REMEMBERED_DOCUMENTS = 100_000

# One number, or one for each notation that fits.
_Value = float | dict[str, float]


def seq_number(text: str | None, notation: str | None = None) -> float | None:
    """A number that sorts as the text should. A blank, or text that is no seq, gives None."""
    value = _read(_cleaned(text))
    if isinstance(value, dict):
        return value.get(notation or "", next(iter(value.values()), None))
    return value


@dataclass
class SeqClues:
    """What a column's values show about its notation."""

    # Those that fit some value, and those that don't fit another.
    fitting: set[str] = field(default_factory=set)
    unfitting: set[str] = field(default_factory=set)
    # By notation, the sum of the rows at which it would make a document go back. Notations with
    # the same sum give the same order, and 0 means the file's own.
    steps_back: dict[str, int] = field(default_factory=dict)
    # Whether there is a value like 1.9, and one like 1.10, which as a decimal would be written 1.1.
    has_tenths: bool = False
    has_tens: bool = False
    # The place and text of the first value that several notations fit.
    example: str = ""

    @property
    def possible(self) -> list[str]:
        return [name for name in _NOTATIONS if name in self.fitting - self.unfitting]

    @staticmethod
    def total(parts: "Iterable[SeqClues]") -> "SeqClues":
        total = SeqClues()
        for part in parts:
            total.fitting |= part.fitting
            total.unfitting |= part.unfitting
            total.has_tenths |= part.has_tenths
            total.has_tens |= part.has_tens
            for name, rows in part.steps_back.items():
                total.steps_back[name] = total.steps_back.get(name, 0) + rows
        return total

    def notation(self, corpus: "SeqClues") -> str | None:
        """The one that keeps this file's rows in order, or else that suits all files.

        None stands for the likeliest, which needs no saying.
        """
        if not self.fitting:
            return None
        own = self._best()
        left = [name for name in own if name in corpus._best()] or own
        if "dotted" in left and corpus.has_tenths and corpus.has_tens:
            left = ["dotted"]
        if left[0] != "decimal" and len({self.steps_back.get(name) for name in left}) > 1:
            raise UnfitError(
                f"{self.example}, which may be {' or '.join(left)}, and the order of the lines "
                "depends on that. Sort the file, or write dates as 2024-01-31 and numbers as 1.5."
            )
        return None if left[0] == min(self.fitting, key=_NOTATIONS.index) else left[0]

    def _best(self) -> list[str]:
        return [name for name in self.possible if not self.steps_back.get(name)] or self.possible


class SeqChecker:
    """Gathers the clues of one file's column, and refuses a value that is no seq."""

    def __init__(self, path: str, column: str) -> None:
        self.clues, self._path, self._column = SeqClues(), path, column
        self._last: dict[bytes | None, _Value] = {}

    def add(self, row: int, doc_id: bytes | None, text: str | None) -> None:
        """`row` counts from 1."""
        if (value := _read(text := _cleaned(text))) is None:
            return
        clues, last = self.clues, self._last.get(doc_id)
        if isinstance(value, dict):
            clues.fitting |= value.keys()
            clues.unfitting |= set(_NOTATIONS) - value.keys()
            clues.has_tenths |= bool(re.fullmatch(r"\d+\.[1-9]", text))
            clues.has_tens |= bool(re.fullmatch(r"\d+\.[1-9]0", text))
            if len(value) > 1 and not clues.example:
                clues.example = self._place(row, text)
            if not value or clues.fitting <= clues.unfitting:
                problem = "is not written like those above" if value else "is no number or time"
                raise UnfitError(
                    f"{self._place(row, text)}, which {problem}. A seq looks like 12, 1.5, 0:01:30 "
                    "or 2024-01-31. Correct it, or rename the column so that file order holds."
                )
        if last is not None and doc_id is not None:
            for name in _NOTATIONS:
                if _under(value, name) < _under(last, name):
                    clues.steps_back[name] = clues.steps_back.get(name, 0) + row
        if len(self._last) > _REMEMBERED_DOCUMENTS:
            self._last.clear()
        self._last[doc_id] = value

    def _place(self, row: int, text: str) -> str:
        return f"Row {row:,} of {self._path} has {text[:40]!r} in the column {self._column!r}"


def _under(value: _Value, notation: str) -> float:
    return value.get(notation, 0) if isinstance(value, dict) else value


def _cleaned(text: str | None) -> str:
    return unicodedata.normalize("NFKC", text or "").strip()


def _read(text: str) -> _Value | None:
    """None for a blank, and an empty dict for text that is no seq."""
    if not text:
        return None
    if text.isdecimal():
        return float(text)
    if frames := _FRAMES.fullmatch(text):
        return _seconds(frames.groups()[:3]) + int(frames[4]) / 1000
    with suppress(ValueError):
        if ":" in text:
            return _seconds(text.replace(",", ".").split(":", 2))
    with suppress(ValueError):
        return _timestamp(datetime.fromisoformat(text))
    if not text.isascii():
        for pattern, replacement in _JAPANESE_DATE:
            text = re.sub(pattern, replacement, text).strip()
    if (date := _DATE.fullmatch(text)) and len(date[1]) == 4 and (date[2] == "/" or date[5]):
        return next(iter(dict(_dates(date)).values()), {})
    if found := dict(chain(_numbers(text), _dates(date) if date else ())):
        return found
    moment = _moment(text) if not date and _MOMENT.search(text) else None
    return {} if moment is None else moment


def _numbers(text: str) -> Iterator[tuple[str, float]]:
    with suppress(ValueError):
        # Python would read 1_10 as 110.
        plain = re.sub("[, ]", "", text) if _THOUSANDS.fullmatch(text) else text.replace("_", "?")
        yield "decimal", float(plain)
    if _DOTTED.fullmatch(text):
        parts = enumerate(re.split("[._-]", text))
        yield "dotted", sum(int(part) / 10_000**depth for depth, part in parts)
    if _COMMA.fullmatch(text):
        yield "decimal comma", float(text.replace(",", "."))


def _dates(date: re.Match[str]) -> Iterator[tuple[str, float]]:
    one, separator, two, three, time = date.groups()
    # Three short numbers such as 1.2.3 are no date.
    if separator != "/" and not time and len(one + two + three) < 6:
        return
    orders = {"month first": (three, one, two), "day first": (three, two, one)}
    for name, (year, month, day) in (orders | {"year first": (one, two, three)}).items():
        if len(year) in (2, 4) and 1 <= int(month) <= 12 and len(month + day) <= 4:
            moment = _moment(f"{'20' * (len(year) == 2)}{year}-{month}-{day}{time}")
            if moment is not None:
                yield name, moment


def _moment(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        zones = lambda _name, offset: offset or 0  # noqa: E731
        return _timestamp(parser.parse(text, default=_LEAP_YEAR, tzinfos=zones))
    return None


def _timestamp(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _seconds(parts: Iterable[str]) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(list(parts))))
