"""Files whose suffix says how they are compressed."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

_CODECS: dict[str, Callable[[BinaryIO], Any]] = {
    # With no name or time in the header, the same content gives the same file.
    ".gz": lambda file: gzip.GzipFile("", "w" if file.writable() else "r", fileobj=file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "w" if file.writable() else "r"),
    ".xz": lambda file: lzma.LZMAFile(file, "w" if file.writable() else "r"),  # noqa: SIM115
}
COMPRESSED_SUFFIXES = tuple(_CODECS)

# What reading a missing, damaged or cut-off file raises.
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)


def through_codec(file: BinaryIO, path: Path) -> BinaryIO:
    """Wrap an open file in the codec that the suffix of `path` names, if it names one."""
    codec = _CODECS.get(path.suffix)
    return codec(file) if codec else file
