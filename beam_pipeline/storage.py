"""Files on any Beam filesystem.

Local paths bypass Beam where it falls short: it reads `[` in a name as a glob, leaves folders
behind, does not sync before it renames, and gives a file's size as its checksum.
"""

import glob
import hashlib
import os
import posixpath
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from apache_beam.io.filesystem import BeamIOError, CompressionTypes
from apache_beam.io.filesystems import FileSystems

from ..schemas.errors import InputError, PronounRepairError

SCRATCH_SUFFIX = ".tmp"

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
    return os.path.isfile(path) if is_local(path) else FileSystems.exists(path)


def fixed_folder(pattern: str) -> str:
    """The folder above a glob's first wildcard."""
    return posixpath.dirname(re.split(r"[*?[]", pattern)[0])


def matches(pattern: str) -> list[str]:
    """The files, and locally also the folders, that a glob names."""
    if is_local(pattern):
        return glob.glob(pattern, recursive=True)
    return [file.path for file in FileSystems.match([pattern])[0].metadata_list]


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
    return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)


def read_bytes(path: str) -> bytes:
    with open_file(path) as file:
        return file.read()


def stamp(path: str) -> tuple[int, float]:
    """Size and time of change: a cheap way to notice a write during the run."""
    metadata = FileSystems.get_filesystem(path).metadata(path)
    return metadata.size_in_bytes, metadata.last_updated_in_seconds


def checksum(path: str) -> str:
    if not is_local(path):
        return f"{stamp(path)[0]}:{FileSystems.checksum(path)}"
    with open(path, "rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def create(path: str, scratch_folder: str) -> Iterator[BinaryIO]:
    """Opens a file that appears at `path` whole or not at all."""
    scratch = join(scratch_folder, uuid.uuid4().hex + SCRATCH_SUFFIX)
    try:
        with writing(path):
            with FileSystems.create(scratch) as file:
                yield file
                if is_local(path):
                    file.flush()
                    os.fsync(file.fileno())
            if is_local(path):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.replace(scratch, path)
            else:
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
