"""Files on any Beam filesystem.

Local paths bypass Beam where it falls short: it reads `[` in a name as a glob, leaves folders
behind, does not sync before it renames, and gives a file's size as its checksum.
"""

import glob
import hashlib
import io
import os
import posixpath
import re
import shutil
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from apache_beam.io.filesystem import BeamIOError, CompressionTypes
from apache_beam.io.filesystems import FileSystems

from ..schemas.errors import InputError, PronounRepairError
from .stores import Download, os_errors

SCRATCH_SUFFIX = ".tmp"
# Size and time of change.
Stamp = tuple[int, float]

_DOWNLOAD_BUFFER_BYTES = 1 << 18
# The coarsest clock of a local filesystem.
_TICK_NANOSECONDS = 2 * 10**9

join = posixpath.join


def is_local(path: str) -> bool:
    return FileSystems.get_scheme(path) is None


def normalised(path: str) -> str:
    """The path as any worker can use it, without a final slash."""
    if not path:
        raise InputError("A path is empty. Give a file or folder.")
    if is_local(path):
        return os.path.abspath(os.path.expanduser(path))
    try:
        FileSystems.get_filesystem(path)
    except (ValueError, BeamIOError) as error:
        raise InputError(
            f"Beam has no filesystem for {path}. Check the scheme, or install Beam's extra for "
            "it, such as apache-beam[gcp] or apache-beam[aws]."
        ) from error
    return path.rstrip("/")


def is_within(path: str, folder: str) -> bool:
    if is_local(path) and is_local(folder):
        path, folder = os.path.realpath(path), os.path.realpath(folder)
    return join(path, "").startswith(join(folder, ""))


def is_file(path: str) -> bool:
    if is_local(path):
        return os.path.isfile(path)
    is_bucket = "/" not in path.partition("://")[2]
    with os_errors():
        return not is_bucket and FileSystems.exists(path)


def fixed_folder(pattern: str) -> str:
    """The folder above a glob's first wildcard."""
    return posixpath.dirname(re.split(r"[*?[]", pattern)[0])


def matches(pattern: str) -> list[str]:
    """The files, and locally also the folders, that a glob names."""
    if is_local(pattern):
        return glob.glob(pattern, recursive=True)
    return list(_listing(pattern))


def _listing(pattern: str) -> dict[str, Stamp]:
    with os_errors():
        files = FileSystems.match([pattern])[0].metadata_list
    return {file.path: (file.size_in_bytes, file.last_updated_in_seconds) for file in files}


def names_under(folder: str) -> list[str]:
    """The relative paths of all files below a folder, which need not exist."""
    prefix = join(folder, "")
    paths = _walk(folder) if is_local(folder) else matches(glob.escape(prefix) + "**")
    return [path.removeprefix(prefix) for path in paths if not path.endswith("/")]


def _walk(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise error

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        folders.sort()
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
        else:
            seen.add(real)
            yield from (join(parent, name) for name in files)


def open_file(path: str) -> BinaryIO:
    if is_local(path):
        return open(path, "rb")
    with os_errors():
        stream = FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)
    return io.BufferedReader(Download(stream), _DOWNLOAD_BUFFER_BYTES)


def read_bytes(path: str) -> bytes:
    with open_file(path) as file:
        return b"".join(iter(lambda: file.read(_DOWNLOAD_BUFFER_BYTES), b""))


def stamp(path: str) -> Stamp:
    """A cheap way to notice a write during the run, which gives the same on every machine."""
    if is_local(path):
        status = os.stat(path)
        return status.st_size, status.st_mtime
    with os_errors():
        metadata = FileSystems.get_filesystem(path).metadata(path)
    return metadata.size_in_bytes, metadata.last_updated_in_seconds


def stamps(paths: Collection[str]) -> dict[str, Stamp]:
    """For those that exist, by one listing of each folder of a store. Unlike `stamp`, the time of
    a local file is one that can't be set back."""
    found: dict[str, Stamp] = {}
    for folder in {posixpath.dirname(path) for path in paths if not is_local(path)}:
        found |= _listing(glob.escape(folder) + "/*")
    for path in filter(is_local, paths):
        with suppress(FileNotFoundError):
            status = os.stat(path)
            found[path] = status.st_size, status.st_ctime
    return {path: found[path] for path in paths if path in found}


def version(path: str) -> str | None:
    """Differs after any write, and costs no reading. None if that can't be promised."""
    if not is_local(path):
        with os_errors():
            return f"{stamp(path)} {FileSystems.checksum(path)}"
    # No program can set ctime, but a second write within one tick of the clock leaves it as it is.
    status = os.stat(path)
    if os.name != "posix" or time.time_ns() - status.st_ctime_ns < _TICK_NANOSECONDS:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def checksum(path: str) -> str:
    if not is_local(path):
        with os_errors():
            return f"{stamp(path)[0]}:{FileSystems.checksum(path)}"
    with open(path, "rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def is_object_store(path: str) -> bool:
    return not is_local(path) and not FileSystems.get_filesystem(path).has_dirs()


def put(path: str, data: bytes) -> None:
    """Writes in place, which only in an object store makes a file appear whole."""
    with writing(path), _created(path) as file:
        file.write(data)


@contextmanager
def _created(path: str) -> Iterator[BinaryIO]:
    if is_local(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        return
    with (
        os_errors(),
        FileSystems.create(path, compression_type=CompressionTypes.UNCOMPRESSED) as file,
    ):
        yield file


@contextmanager
def create(path: str, scratch_folder: str) -> Iterator[BinaryIO]:
    """Opens a file that appears at `path` whole or not at all."""
    scratch = join(scratch_folder, uuid.uuid4().hex + SCRATCH_SUFFIX)
    try:
        with writing(path):
            with _created(scratch) as file:
                yield file
            if is_local(path):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.replace(scratch, path)
            else:
                with os_errors():
                    FileSystems.rename([scratch], [path])
    except BaseException:
        with suppress(PronounRepairError):
            delete(scratch)
        raise


def delete(path: str) -> None:
    """Removes a file or a whole folder, if it is there."""
    with writing(path):
        if not is_local(path):
            names = [join(path, name) for name in names_under(path)]
            if doomed := names + [path] * is_file(path):
                with os_errors():
                    FileSystems.delete(doomed)
        elif os.path.isdir(path):
            shutil.rmtree(path)
        else:
            with suppress(FileNotFoundError):
                os.remove(path)


@contextmanager
def writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PronounRepairError(
            f"Can't write {path}: {cause(error)}. Check the folder's permissions and free space, "
            "then run the same command again. Finished work is kept."
        ) from error


@contextmanager
def reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Can't read {error.filename or path}: {cause(error)}. "
            "Check the path and its permissions."
        ) from error


def cause(error: Exception) -> str:
    """A library's message, cut to fit inside one of ours."""
    text = getattr(error, "strerror", None) or str(error)
    return text.strip().split("\n")[0].rstrip(". ")
