"""Reads the values of an input row, the same way for files, Beam elements and Python lists."""

from typing import Any

from .records import Line, SkipReason


class _Undecodable(Line):
    """A line whose bytes are not UTF-8."""

    @property
    def skip_reason(self) -> SkipReason:
        return "error"


def is_missing(value: Any) -> bool:
    """None, or the NaN, NaT or NA that pandas writes in its place."""
    return value is None or type(value).__name__ == "NAType" or value != value


def label(value: Any) -> str | None:
    """A document's id or a speaker as text. pandas stores 1 as 1.0, and both give "1"."""
    if is_missing(value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float):
        import pyarrow as pa

        return pa.scalar(value).cast(pa.string()).as_py()
    return str(value)


def to_line(source: Any, translation: Any, speaker: Any = None) -> Line:
    """The two texts are strings, UTF-8 bytes or missing."""
    try:
        return Line(_text(source), _text(translation), label(speaker))
    except UnicodeDecodeError:
        return _Undecodable(None, None)


def _text(value: str | bytes | None) -> str | None:
    if is_missing(value):
        return None
    return value.decode() if isinstance(value, bytes) else value
