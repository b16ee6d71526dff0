"""Wording for messages, and the one way in which library code tells the user something."""

import logging
from collections.abc import Sequence

# The command line prints this logger's messages. In a user's program, Python's logging does.
NOTICES = logging.getLogger("pronoun_repair.notices")


def notify(*lines: str) -> None:
    """Tells the user something that is not a command's result, such as a warning."""
    for line in lines:
        NOTICES.warning("%s", line)


def listed(items: Sequence[str], most: int = 3) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cause(error: Exception) -> str:
    """A library's message, cut to fit inside one of ours."""
    text = getattr(error, "strerror", None) or str(error)
    return text.strip().split("\n")[0].rstrip(". ")
