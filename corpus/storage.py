"""Files by path, local or in object storage. Only a path with a scheme imports Beam.

Local paths bypass Beam because it reads `[` in a name as a glob, leaves folders behind, does not
sync before it renames, and gives a file's size as its checksum.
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

from ..schemas.errors import InputError, PronounRepairError
from ..schemas.files import SCRATCH_SUFFIX, atomic_file
from ..schemas.messages import cause

# Size and time of change.
Stamp = tuple[int, float]

_DOWNLOAD_BUFFER_BYTES = 1 << 18
# The coarsest clock of a local filesystem.
_TICK_NANOSECONDS = 2 * 10**9

join = posixpath.join


def _store():  # noqa: ANN202
    from . import object_stores

    return object_stores


def is_local(path: str) -> bool:
    return not re.match(r"\s*[a-zA-Z][-a-zA-Z0-9+.]*://", path)


def normalised(path: str) -> str:
    """The path as any worker can use it, without a final slash."""
    if not path:
        raise InputError("A path is empty. Give a file or folder.")
    if is_local(path):
        return os.path.abspath(os.path.expanduser(path))
    _store().check_scheme(path)
    return path.rstrip("/")


def is_within(path: str, folder: str) -> bool:
    if is_local(path) and is_local(folder):
        path, folder = os.path.realpath(path), os.path.realpath(folder)
    return join(path, "").startswith(join(folder, ""))


def is_file(path: str) -> bool:
    return os.path.isfile(path) if is_local(path) else _store().is_file(path)


def fixed_folder(pattern: str) -> str:
    """The folder above a glob's first wildcard."""
    return posixpath.dirname(re.split(r"[*?[]", pattern)[0])


def matches(pattern: str) -> list[str]:
    """The files, and locally also the folders, that a glob names."""
    if is_local(pattern):
        return glob.glob(pattern, recursive=True)
    return list(_store().listing(pattern))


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
    return io.BufferedReader(_store().open_file(path), _DOWNLOAD_BUFFER_BYTES)


def read_bytes(path: str) -> bytes:
    with open_file(path) as file:
        return b"".join(iter(lambda: file.read(_DOWNLOAD_BUFFER_BYTES), b""))


def stamp(path: str) -> Stamp:
    """A cheap way to notice a write during the run, which gives the same on every machine."""
    if is_local(path):
        status = os.stat(path)
        return status.st_size, status.st_mtime
    return _store().stamp(path)


def stamps(paths: Collection[str]) -> dict[str, Stamp]:
    """For those that exist, by one listing of each folder of a store. Unlike `stamp`, the time of
    a local file is one that can't be set back."""
    found: dict[str, Stamp] = {}
    for folder in {posixpath.dirname(path) for path in paths if not is_local(path)}:
        found |= _store().listing(glob.escape(folder) + "/*")
    for path in filter(is_local, paths):
        with suppress(FileNotFoundError):
            status = os.stat(path)
            found[path] = status.st_size, status.st_ctime
    return {path: found[path] for path in paths if path in found}


def version(path: str) -> str | None:
    """Differs after any write, and costs no reading. None if that can't be promised."""
    if not is_local(path):
        return f"{stamp(path)} {_store().checksum(path)}"
    # No program can set ctime, but a second write within one tick of the clock leaves it as it is.
    status = os.stat(path)
    if os.name != "posix" or time.time_ns() - status.st_ctime_ns < _TICK_NANOSECONDS:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def checksum(path: str) -> str:
    if not is_local(path):
        return f"{stamp(path)[0]}:{_store().checksum(path)}"
    with open(path, "rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def is_object_store(path: str) -> bool:
    return not is_local(path) and not _store().has_folders(path)


def put(path: str, data: bytes, scratch_folder: str | None = None) -> None:
    """Writes a small file atomically. In an object store, an upload is that by itself."""
    direct = is_object_store(path)
    with writing(path), _store().create(path) if direct else create(path, scratch_folder) as file:
        file.write(data)


@contextmanager
def create(path: str, scratch_folder: str | None = None) -> Iterator[BinaryIO]:
    """Opens a file that appears at `path` whole or not at all.

    Until then it is in `scratch_folder`, by default beside `path`.
    """
    if is_local(path):
        with writing(path), atomic_file(path, scratch_folder) as file:
            yield file
        return
    scratch = join(scratch_folder or posixpath.dirname(path), uuid.uuid4().hex + SCRATCH_SUFFIX)
    try:
        with writing(path):
            with _store().create(scratch) as file:
                yield file
            _store().rename(scratch, path)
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
                _store().delete(doomed)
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
