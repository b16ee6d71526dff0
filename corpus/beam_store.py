"""The Store for any scheme that Beam has a filesystem for, such as hdfs:// or azfs://."""

import errno
import glob
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

from apache_beam.io.filesystem import BeamIOError, CompressionTypes
from apache_beam.io.filesystems import FileSystems

from ..schemas.errors import InputError
from .object_stores import Object

_PLAIN = CompressionTypes.UNCOMPRESSED


class BeamStore:
    def __init__(self, scheme: str) -> None:
        try:
            self._system = FileSystems.get_filesystem(f"{scheme}://")
        except (ValueError, BeamIOError) as error:
            raise InputError(
                f"Beam has no filesystem for {scheme}://. Check the scheme, or install Beam's "
                "extra for it."
            ) from error

    def status(self, path: str) -> Object:
        self._require(path)
        found = self._system.metadata(path)
        checksum = str(self._system.checksum(path))
        return Object(path, found.size_in_bytes, found.last_updated_in_seconds, checksum)

    def list(self, prefix: str, recursive: bool) -> Iterator[Object]:
        pattern = glob.escape(prefix) + ("**" if recursive else "*")
        for file in self._system.match([pattern])[0].metadata_list:
            yield Object(file.path, file.size_in_bytes, file.last_updated_in_seconds, "")

    def read(self, path: str, start: int = 0, stop: int | None = None) -> bytes:
        self._require(path)
        with FileSystems.open(path, compression_type=_PLAIN) as file:
            file.seek(start)
            return file.read() if stop is None else file.read(stop - start)

    def upload(self, path: str, file: BinaryIO, scratch: str) -> None:
        try:
            with FileSystems.create(scratch, compression_type=_PLAIN) as copy:
                shutil.copyfileobj(file, copy)
            self._system.rename([scratch], [path])
        except BaseException:
            with suppress(Exception):
                self.delete([scratch])
            raise

    def delete(self, paths: Sequence[str]) -> None:
        self._system.delete(list(paths))

    def replace(self, path: str, old: Object | None, data: bytes | None) -> bool:
        if data is None:
            self.delete([path])
        else:
            with FileSystems.create(path, compression_type=_PLAIN) as file:
                file.write(data)
        return True

    def _require(self, path: str) -> None:
        if not self._system.exists(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
