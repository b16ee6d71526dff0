"""A text file on any Beam filesystem, plain or gzipped, read from any byte offset."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple, cast

from ...schemas.decoding import detect, exact_codec, undecodable
from ...schemas.errors import InputError
from .. import storage

# Gzip can't be entered in the middle, so each task unpacks all that lies before its rows.
MAX_GZIP_BYTES = 200_000_000

# The detector takes its bytes in memory, so it gets no more of a file than this.
_MAX_DETECTED_BYTES = 64 << 20
_OPENING_BYTES = 1 << 20


class UnfitError(InputError):
    """A file is sound, but is not what the user took it for. This refuses the whole run."""


class Record(NamedTuple):
    """One row of an input."""

    # Where it starts in each of the input's files, the one with the translation first, and
    # any other place that a reader needs in order to start here.
    offsets: tuple[int, ...]
    # As that file has it, with its line end.
    raw: str
    values: dict[str, Any]


@dataclass(frozen=True)
class Text:
    path: str
    encoding: str
    # The length of the BOM.
    start: int
    # The character that ends a line. Any other that could is text.
    newline: str

    def lines(self, offset: int | None = None, newline: str | None = None) -> Iterator[str]:
        """With their ends. Bytes that can't be decoded are left for `size` to find."""
        with open_bytes(self.path) as stream:
            stream.seek(self.start if offset is None else offset)
            newline = self.newline if newline is None else newline
            try:
                with io.TextIOWrapper(stream, self.encoding, "surrogateescape", newline) as lines:
                    yield from lines
            except UnicodeDecodeError as error:
                raise undecodable(self.path, self.encoding) from error

    def size(self, raw: str, line: int) -> int:
        try:
            return len(raw.encode(self.encoding))
        except UnicodeEncodeError as error:
            line += raw.count("\n", 0, error.start)
            raise undecodable(f"{self.path}, line {line}", self.encoding) from error

    def numbered(self, offset: int | None = None) -> Iterator[tuple[int, int, str]]:
        """Each line's number, counted from `offset`, its own offset and its text."""
        offset = self.start if offset is None else offset
        for line, raw in enumerate(self.lines(offset), 1):
            size = self.size(raw, line)
            yield line, offset, raw
            offset += size


def open_text(path: str, encoding: str | None, cjk: bool = True) -> tuple[Text, str]:
    """Also returns the file's opening text. `cjk` is false for a file of English alone."""
    with open_bytes(path) as stream:
        if isinstance(stream, gzip.GzipFile) and storage.stamp(path)[0] > MAX_GZIP_BYTES:
            raise UnfitError(
                f"{path} is over the limit of {MAX_GZIP_BYTES // 10**6} MB for a gzipped file, "
                "since workers can't start in the middle of one. Unpack it, or split it."
            )
        data = stream.read(_OPENING_BYTES if encoding else _MAX_DETECTED_BYTES)
    codec = exact_codec(encoding or detect(data, cjk), data)
    opening = codecs.getincrementaldecoder(codec)("replace").decode(data[:_OPENING_BYTES])
    start = len("\ufeff".encode(codec)) if opening.startswith("\ufeff") else 0
    newline = "\r" if "\r" in opening and "\n" not in opening else "\n"
    return Text(path, codec, start, newline), opening.removeprefix("\ufeff")


@contextmanager
def open_bytes(path: str) -> Iterator[BinaryIO]:
    with storage.open_file(path) as stream:
        packed = stream.read(2) == b"\x1f\x8b"
        stream.seek(0)
        yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if packed else stream
