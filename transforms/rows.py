"""Checks the elements that RepairPronouns is given, and reads them as lines."""

from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

from ..schemas.arrow import OUTPUT_SCHEMA
from ..schemas.cells import is_missing, label, to_line
from ..schemas.columns import Columns
from ..schemas.errors import InputError
from ..schemas.records import Line

Row = dict[str, Any]

_NUMBER = Real | Decimal


def checked_row(element: Any, columns: Columns, strict: bool) -> Row:
    """Raises InputError for an element that is no usable row.

    Unless `strict`, a `seq` may be anything but text that sorts, such as a tuple.
    """
    if not isinstance(element, Mapping) and not hasattr(element, "_asdict"):
        raise InputError(
            f"RepairPronouns got a {type(element).__name__}. Give dicts, named tuples or Rows."
        )
    row = dict(element if isinstance(element, Mapping) else element._asdict())
    for role in ("doc_id", "seq", "source", "translation", "speaker"):
        name = getattr(columns, role)
        if name is not None and name not in row:
            raise InputError(
                f"A row has no {name!r}, only {list(row)}. Add it, or give {role}_column."
            )
    for name in (columns.source, columns.translation):
        if not isinstance(row[name], str) and not is_missing(row[name]):
            raise InputError(f"A row's {name!r} is {type(row[name]).__name__}. Give str or None.")
    seq = row[str(columns.seq)]
    if isinstance(seq, str | bytes):
        raise InputError(
            f"A row's {columns.seq!r} is text, which would sort 10 before 2. Give a number."
        )
    if strict and not isinstance(seq, _NUMBER | date | time | timedelta) and not is_missing(seq):
        raise InputError(f"A row's {columns.seq!r} is {type(seq).__name__}. Give a number.")
    for name in OUTPUT_SCHEMA.names:
        if name in row:
            raise InputError(f"A row already has {name!r}, which would be lost. Rename or drop it.")
    return row


def doc_id_of(row: Row, columns: Columns) -> str | None:
    return label(row[str(columns.doc_id)])


def line_of(row: Row, columns: Columns) -> Line:
    speaker = row.get(columns.speaker or "speaker")
    return to_line(row[columns.source], row[columns.translation], speaker)


def sort_key(seq: Any, line: Line) -> tuple[Any, ...]:
    """A PCollection has no order, so lines with the same `seq` are ordered by their text."""
    place = (2, 0) if is_missing(seq) else (0 if isinstance(seq, _NUMBER) else 1, seq)
    return place, line.source or "", line.translation or "", line.speaker or ""
