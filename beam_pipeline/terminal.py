"""Text for the terminal."""

import re
from collections.abc import Sequence

# Control characters, line separators, direction overrides and lone surrogates.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out whatever a terminal would obey rather than show."""
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], text)


def listed(items: Sequence[str], most: int = 3) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
