"""Text from users' files, made safe to print."""

import re

# Control characters, line separators, direction overrides and lone surrogates.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out whatever a terminal would obey rather than show."""
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], text)
