"""Orders lines by a seq that is text."""

import unicodedata
from contextlib import suppress
from datetime import UTC, datetime

from .text import UnfitError


def seq_number(text: str | None, column: str, place: str = "An input") -> float | None:
    """Reads a number, a time such as 1:02:03.5, or an ISO date. A blank gives None."""
    text = unicodedata.normalize("NFKC", text or "").strip()
    if not text:
        return None
    with suppress(ValueError):
        parts = text.replace(",", ".").split(":", 2) if ":" in text else [text]
        return sum(float(part) * 60**power for power, part in enumerate(reversed(parts)))
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise UnfitError(
        f"{place} has {text[:40]!r} in the column {column!r}, and seq needs numbers or times, such "
        "as 12, 1.5 or 0:01:30. Correct it, or rename the column so that file order holds."
    )
