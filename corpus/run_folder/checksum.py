"""A shard's checksum of itself: the SHA-256 of the file, with zeros where the checksum stands.

Parquet's own checksums cover only the pages' data, and are seen only by decoding every page.
"""

import hashlib
import io
from typing import Any, BinaryIO

from .. import storage

BLANK = "0" * 64

_CHUNK_BYTES = 1 << 20


class ChecksumWriter(io.RawIOBase):
    """Passes a Parquet file on to `file`. Its footer must have BLANK for the checksum."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._digest = file, hashlib.sha256()
        self._footer: bytearray | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._digest.update(data)
        if self._footer is None:
            self._file.write(data)
        else:
            self._footer += data
        return len(data)

    def begin_footer(self) -> None:
        """What follows is held back, until `finish` knows the checksum."""
        self._footer = bytearray()

    def finish(self) -> None:
        assert self._footer
        self._file.write(_replace_last(bytes(self._footer), BLANK, self._digest.hexdigest()))


def has_checksum(path: str, checksum: str) -> bool:
    digest = hashlib.sha256()
    with storage.open_file(path) as file:
        # The file ends in its footer, that footer's length, and "PAR1".
        end = file.seek(-8, io.SEEK_END)
        body = end - int.from_bytes(file.read(4), "little")
        file.seek(0)
        for start in range(0, body, _CHUNK_BYTES):
            digest.update(file.read(min(_CHUNK_BYTES, body - start)))
        digest.update(_replace_last(file.read(), checksum, BLANK))
    return digest.hexdigest() == checksum


def _replace_last(data: bytes, old: str, new: str) -> bytes:
    return new.encode().join(data.rsplit(old.encode(), 1))
