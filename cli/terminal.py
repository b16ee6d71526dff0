"""Text for the terminal."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..schemas.messages import NOTICES

# Control characters, line separators, direction overrides and lone surrogates.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out whatever a terminal would obey rather than show."""
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], text)


def show(*lines: str) -> None:
    """Prints part of a command's result."""
    for line in lines:
        print(printable(line), flush=True)


@contextmanager
def notices_on_stderr() -> Iterator[None]:
    """Prints what library code passes to `notify`, above any progress bar."""
    handler = _NoticePrinter()
    NOTICES.addHandler(handler)
    NOTICES.setLevel(logging.WARNING)
    NOTICES.propagate = False
    try:
        yield
    finally:
        NOTICES.removeHandler(handler)
        NOTICES.propagate = True


class _NoticePrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(printable(record.getMessage()), sys.stderr)
