"""Text for the terminal."""

import errno
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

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


def command_line(words: Sequence[object]) -> str:
    """A `pronoun-repair` command that can be pasted into a new terminal, in any folder."""
    # There, the environment that holds the program may not be active.
    program = Path(sys.argv[0]).absolute()
    name = str(program) if program.stem == "pronoun-repair" else "pronoun-repair"
    if os.name != "nt":
        return shlex.join([name, *map(str, words)])
    # Both cmd and PowerShell take double quotes, but PowerShell won't run a name that has them.
    quoted = [f'"{w}"' if re.search(r"[^\w:\\=-]", str(w)) else str(w) for w in words]
    return " ".join(["pronoun-repair" if re.search(r"[^\w:\\.-]", name) else name, *quoted])


@contextmanager
def readers_may_leave() -> Iterator[None]:
    """Lets the work go on unseen once a reader such as `head` has closed stdout or stderr."""
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = guarded = [stream and _Pipe(stream) for stream in streams]
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams
        for stream in filter(None, guarded):
            stream.flush()


class _Pipe:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._unless_closed():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._unless_closed():
            self._stream.flush()

    @contextmanager
    def _unless_closed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Windows calls a closed pipe an invalid argument.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                raise
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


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
