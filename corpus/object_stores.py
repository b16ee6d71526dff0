"""Files in object storage. Only `storage` calls this, and every failure is an OSError.

S3 and Cloud Storage go through their makers' clients, which Beam's options configure. Beam's own
filesystems for them can't write conditionally, and get times, deletion and listing wrong. Any
other scheme goes through Beam's filesystem for it.
"""

import errno
import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple, Protocol

from ..schemas.errors import InputError, PronounRepairError

_FIRST_READ_BYTES, _LONGEST_READ_BYTES = 1 << 18, 1 << 24
_ERRNOS = {401: errno.EACCES, 403: errno.EACCES, 404: errno.ENOENT}


class Object(NamedTuple):
    path: str
    size: int
    modified: float
    # Of the content, in the store's own terms. A listing may leave it empty.
    checksum: str
    # What a conditional write names it by.
    generation: str = ""


class Store(Protocol):
    """A path is always taken literally. Threads may share a store."""

    def status(self, path: str) -> Object: ...

    def list(self, prefix: str, recursive: bool) -> Iterator[Object]:
        """Unless `recursive`, it may leave out the objects with a slash after the prefix."""
        ...

    def read(self, path: str, start: int = 0, stop: int | None = None) -> bytes: ...

    def upload(self, path: str, file: BinaryIO, scratch: str) -> None:
        """The object appears whole or not at all. A store that needs to writes `scratch` first."""
        ...

    def delete(self, paths: Sequence[str]) -> None: ...

    def replace(self, path: str, old: Object | None, data: bytes | None) -> bool:
        """Writes `data`, or deletes for None, unless the object is no longer `old`.

        Returns whether it did. A store that has no conditions always does.
        """
        ...


def store_of(path: str) -> Store:
    from apache_beam.io.filesystems import FileSystems

    # Where Beam's own filesystems look, in a launcher and in a worker.
    return _store(FileSystems.get_scheme(path), FileSystems._pipeline_options)


@lru_cache(maxsize=4)
def _store(scheme: str, options: Any) -> Store:
    from apache_beam.options.pipeline_options import PipelineOptions

    from .beam_store import BeamStore

    options = options or PipelineOptions([])
    try:
        if scheme == "s3":
            from .s3 import S3

            return S3(options)
        if scheme == "gs":
            from .gcs import CloudStorage

            return CloudStorage(options)
    except ImportError as error:
        raise InputError(
            f"{scheme}:// needs a client that is not installed ({error}). "
            f"Install this package's extra {'aws' if scheme == 's3' else 'gcp'}."
        ) from error
    return BeamStore(scheme)


def split(path: str) -> tuple[str, str]:
    """The bucket and the key."""
    bucket, _, key = path.partition("://")[2].partition("/")
    return bucket, key


@contextmanager
def os_errors() -> Iterator[None]:
    """Each store's library has errors of its own."""
    try:
        yield
    except Exception as error:
        if isinstance(error, PronounRepairError) or (isinstance(error, OSError) and error.errno):
            raise
        inner = next(iter((getattr(error, "exception_details", None) or {}).values()), error)
        number = _ERRNOS.get(http_status(inner) or 0, errno.EIO)
        said = str(getattr(inner, "message", None) or inner)
        raise OSError(number, os.strerror(number) if number == errno.ENOENT else said) from error


def http_status(error: Any) -> int | None:
    if isinstance(response := getattr(error, "response", None), dict):
        return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return code if isinstance(code := getattr(error, "code", None), int) else None


class Download(io.RawIOBase):
    """Fetches little after a seek, as for one column, and ever more while it is read in order."""

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read, self._size = read, size
        self._position = self._start = 0
        self._fetched = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        self._position = max(origin + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        position, stop = self._position, self._start + len(self._fetched)
        if position >= self._size:
            return 0
        if not self._start <= position < stop:
            ahead = min(2 * len(self._fetched), _LONGEST_READ_BYTES) if position == stop else 0
            length = max(len(buffer), ahead, _FIRST_READ_BYTES)
            with os_errors():
                self._fetched = self._read(position, min(position + length, self._size))
            self._start = position
        data = memoryview(self._fetched)[position - self._start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
