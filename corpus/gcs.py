"""The Store for gs://."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from apache_beam.io.gcp.gcsio import GcsIO
from apache_beam.options.pipeline_options import PipelineOptions
from google.api_core.exceptions import (  # pyright: ignore[reportMissingImports]
    NotFound,
    PreconditionFailed,
)

from .object_stores import Object, split

_UPLOAD_CHUNK_BYTES = 1 << 24


class CloudStorage:
    def __init__(self, options: PipelineOptions) -> None:
        self._beam = GcsIO(pipeline_options=options)
        self._client: Any = self._beam.client

    def status(self, path: str) -> Object:
        blob = self._blob(path)
        blob.reload()
        return _object(blob)

    def list(self, prefix: str, recursive: bool) -> Iterator[Object]:
        bucket, key = split(prefix)
        blobs = self._client.list_blobs(bucket, prefix=key, delimiter=None if recursive else "/")
        return map(_object, blobs)

    def read(self, path: str, start: int = 0, stop: int | None = None) -> bytes:
        part = {} if stop is None else {"start": start, "end": stop - 1, "checksum": None}
        return self._blob(path).download_as_bytes(raw_download=True, **part)

    def upload(self, path: str, file: BinaryIO, scratch: str) -> None:
        blob, size = self._blob(path), file.seek(0, io.SEEK_END)
        blob.chunk_size = _UPLOAD_CHUNK_BYTES
        # With its size, a small file takes one request.
        blob.upload_from_file(file, rewind=True, size=size)

    def delete(self, paths: Sequence[str]) -> None:
        for path, status in self._beam.delete_batch(list(paths)):
            if status:
                raise OSError(f"deleting {path} got the status {status}")

    def replace(self, path: str, old: Object | None, data: bytes | None) -> bool:
        blob, generation = self._blob(path), int(old.generation) if old else 0
        try:
            if data is None:
                blob.delete(if_generation_match=generation)
            else:
                blob.upload_from_string(data, if_generation_match=generation)
        except (NotFound, PreconditionFailed):
            return False
        return True

    def _blob(self, path: str) -> Any:
        bucket, key = split(path)
        return self._client.bucket(bucket).blob(key)


def _object(blob: Any) -> Object:
    path = f"gs://{blob.bucket.name}/{blob.name}"
    return Object(path, blob.size, blob.updated.timestamp(), blob.crc32c, str(blob.generation))
