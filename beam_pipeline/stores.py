"""What Beam's filesystems for object stores need to be fast and to fail like files."""

import copy
import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from apache_beam.io.aws.clients.s3 import boto3_client
from apache_beam.options.pipeline_options import PipelineOptions

from ..schemas.errors import PronounRepairError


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


class Download(io.RawIOBase):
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
