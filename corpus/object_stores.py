"""Files in object storage, through Beam's filesystems. Only `storage` calls this.

Every failure is an OSError, as for a local file.
"""

import copy
import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from apache_beam.io.aws.clients.s3 import boto3_client
from apache_beam.io.filesystem import BeamIOError, CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from ..schemas.errors import InputError, PronounRepairError


@contextmanager
def os_errors() -> Iterator[None]:
    """Each store's library has errors of its own, and Beam wraps only some."""
    try:
        yield
    except Exception as error:
        if isinstance(error, PronounRepairError) or (isinstance(error, OSError) and error.errno):
            raise
        inner = next(iter((getattr(error, "exception_details", None) or {}).values()), error)
        raise OSError(errno.EIO, str(getattr(inner, "message", None) or inner)) from error


class _Download(io.RawIOBase):
    """A stream of Beam's, less its buffer, which would fetch 16 MB for each column of ids."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream.detach() if isinstance(stream, io.BufferedReader) else stream

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with os_errors():
            return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with os_errors():
            data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()


def check_scheme(path: str) -> None:
    try:
        FileSystems.get_filesystem(path)
    except (ValueError, BeamIOError) as error:
        raise InputError(
            f"Beam has no filesystem for {path}. Check the scheme, or install Beam's extra for "
            "it, such as apache-beam[gcp] or apache-beam[aws]."
        ) from error


def has_folders(path: str) -> bool:
    return FileSystems.get_filesystem(path).has_dirs()


@os_errors()
def is_file(path: str) -> bool:
    is_bucket = "/" not in path.partition("://")[2]
    return not is_bucket and FileSystems.exists(path)


@os_errors()
def listing(pattern: str) -> dict[str, tuple[int, float]]:
    """The size and time of change of each file that a glob names."""
    files = FileSystems.match([pattern])[0].metadata_list
    return {file.path: (file.size_in_bytes, file.last_updated_in_seconds) for file in files}


@os_errors()
def stamp(path: str) -> tuple[int, float]:
    metadata = FileSystems.get_filesystem(path).metadata(path)
    return metadata.size_in_bytes, metadata.last_updated_in_seconds


@os_errors()
def checksum(path: str) -> str:
    return FileSystems.checksum(path)


@os_errors()
def open_file(path: str) -> io.RawIOBase:
    return _Download(FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED))


@contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    plain = CompressionTypes.UNCOMPRESSED
    with os_errors(), FileSystems.create(path, compression_type=plain) as file:
        yield file


@os_errors()
def rename(old: str, new: str) -> None:
    FileSystems.rename([old], [new])


@os_errors()
def delete(paths: list[str]) -> None:
    FileSystems.delete(paths)


def _reuse_s3_clients() -> None:
    """Beam makes a session for every operation, which costs many times what the operation does."""
    new_client = boto3_client.Client
    latest: list[tuple[PipelineOptions, Any]] = []

    def client(options: PipelineOptions) -> Any:
        if not latest or latest[0][0] is not options:
            latest[:] = [(options, new_client(options))]
        # The copy shares the connections, and has its own place in a download.
        return copy.copy(latest[0][1])

    boto3_client.Client = client


_reuse_s3_clients()
