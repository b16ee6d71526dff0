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
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from ..schemas.errors import InputError, PronounRepairError
from ..schemas.files import SCRATCH_SUFFIX, atomic_file
from ..schemas.messages import cause
from .object_stores import Download, Object, os_errors, split, store_of

# A larger file for a store is written to the temporary folder, until it is uploaded.
_IN_MEMORY_BYTES = 1 << 24
# The coarsest clock of a local filesystem.
_TICK_NANOSECONDS = 2 * 10**9

join = posixpath.join


class Stamp(NamedTuple):
    """Differs after a write. Only a store gives the checksum."""

    size: int
    changed: float
    checksum: str = ""


def _with_slashes(path: str) -> str:
    """Windows takes forward slashes too, so every path can be split and joined like a URL."""
    return path.replace(os.sep, "/")


def is_local(path: str) -> bool:
    return not re.match(r"\s*[a-zA-Z][-a-zA-Z0-9+.]*://", path)


def normalised(path: str) -> str:
    """The path as any worker can use it, without a final slash."""
    if not path:
        raise InputError("A path is empty. Give a file or folder.")
    if is_local(path):
        return _with_slashes(os.path.abspath(os.path.expanduser(path)))
    with reading(path), os_errors():
        store_of(path)
    return path.rstrip("/")


def is_within(path: str, folder: str) -> bool:
    if is_local(path) and is_local(folder):
        path, folder = (
            _with_slashes(os.path.normcase(os.path.realpath(p))) for p in (path, folder)
        )
    return join(path, "").startswith(join(folder, ""))


def is_file(path: str) -> bool:
    return os.path.isfile(path) if is_local(path) else bool(split(path)[1] and _find(path))


@os_errors()
def _status(path: str) -> Object:
    return store_of(path).status(path)


def _find(path: str) -> Object | None:
    with suppress(FileNotFoundError):
        return _status(path)
    return None


@os_errors()
def _listing(prefix: str, recursive: bool = True) -> list[Object]:
    """Leaves out the empty objects that some tools make to stand for a folder."""
    found = store_of(prefix).list(prefix, recursive)
    return [each for each in found if not each.path.endswith("/")]


def fixed_folder(pattern: str) -> str:
    """The folder above a glob's first wildcard."""
    return posixpath.dirname(re.split(r"[*?[]", pattern)[0])


def matches(pattern: str) -> list[str]:
    """The files and folders that a glob names. A store has no folders, and gives their files."""
    if is_local(pattern):
        return [_with_slashes(path) for path in glob.glob(pattern, recursive=True)]
    paths = (found.path for found in _listing(re.split(r"[*?[]", pattern)[0]))
    return [path for path in paths if _starts_like(path.split("/"), pattern.split("/"))]


def _starts_like(names: Sequence[str], patterns: Sequence[str]) -> bool:
    """Whether a path's first names match. `**` may span several, and by itself also none."""
    if not patterns:
        return True
    first, *rest = patterns
    most = len(names) if "**" in first else min(len(names), 1)
    return any(
        fnmatchcase("/".join(names[:count]), first) and _starts_like(names[count:], rest)
        for count in range(first != "**", most + 1)
    )


def names_under(folder: str) -> list[str]:
    """The relative paths of all files below a folder, which need not exist."""
    prefix = join(folder, "")
    paths = _walk(folder) if is_local(folder) else (found.path for found in _listing(prefix))
    return [path.removeprefix(prefix) for path in paths]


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
            yield from (join(_with_slashes(parent), name) for name in files)


def open_file(path: str) -> BinaryIO:
    if is_local(path):
        return open(path, "rb")
    size = _status(path).size
    return io.BufferedReader(Download(partial(store_of(path).read, path), size))


def read_bytes(path: str) -> bytes:
    if is_local(path):
        with open(path, "rb") as file:
            return file.read()
    with os_errors():
        return store_of(path).read(path)


def stamp(path: str) -> tuple[int, float]:
    """The size, and a number that a write changes. It is cheap, and the same on every machine."""
    if is_local(path):
        status = os.stat(path)
        return status.st_size, status.st_mtime
    # Not the time: a store also moves that for a change of labels, or of storage class.
    found = _status(path)
    return found.size, int.from_bytes(hashlib.sha256(found.checksum.encode()).digest()[:6])


def stamps(paths: Collection[str]) -> dict[str, Stamp]:
    """For those that exist. In a store, it lists each folder as far as their names begin alike.

    Unlike `stamp`, the time of a local file is one that can't be set back.
    """
    found: dict[str, Stamp] = {}
    folders: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        if not is_local(path):
            folders[posixpath.dirname(path)].append(path)
            continue
        with suppress(FileNotFoundError):
            status = os.stat(path)
            found[path] = Stamp(status.st_size, status.st_ctime)
    for wanted in folders.values():
        start = os.path.commonprefix(wanted)  # noqa: RUF071
        for each in _listing(start, recursive=False):
            found[each.path] = Stamp(each.size, each.modified, each.checksum)
    return {path: found[path] for path in paths if path in found}


def version(path: str) -> str | None:
    """Differs after any write, and costs no reading. None if that can't be promised."""
    if not is_local(path):
        return checksum(path)
    # No program can set ctime, but a second write within one tick of the clock leaves it as it is.
    status = os.stat(path)
    if os.name != "posix" or time.time_ns() - status.st_ctime_ns < _TICK_NANOSECONDS:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def checksum(path: str) -> str:
    if not is_local(path):
        found = _status(path)
        return f"{found.size}:{found.checksum}"
    with open(path, "rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def put(path: str, data: bytes, scratch_folder: str | None = None) -> None:
    with create(path, scratch_folder) as file:
        file.write(data)


@contextmanager
def create(path: str, scratch_folder: str | None = None) -> Iterator[BinaryIO]:
    """Opens a file that appears at `path` whole or not at all.

    Until then it may be in `scratch_folder`, by default beside `path`.
    """
    if is_local(path):
        with writing(path), atomic_file(path, scratch_folder) as file:
            yield file
        return
    scratch = join(scratch_folder or posixpath.dirname(path), uuid.uuid4().hex + SCRATCH_SUFFIX)
    spool: Any
    with writing(path), tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
        yield spool
        spool.seek(0)
        with os_errors():
            store_of(path).upload(path, spool, scratch)


def replace_if(path: str, wanted: Callable[[bytes | None], bool], data: bytes | None) -> bool:
    """In a store: writes `data`, or deletes for None, if the present content is `wanted`.

    Returns whether it did. With S3 and Cloud Storage, no other write can come between the two.
    """
    with writing(path), os_errors():
        old = _find(path)
        try:
            content = old and read_bytes(path)
        except FileNotFoundError:
            return False
        return wanted(content) and store_of(path).replace(path, old, data)


def delete(path: str) -> None:
    """Removes a file or a whole folder, if it is there."""
    with writing(path):
        if not is_local(path):
            names = [join(path, name) for name in names_under(path)]
            if doomed := names + [path] * is_file(path):
                with os_errors():
                    store_of(path).delete(doomed)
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
