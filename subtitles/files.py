"""Reads and writes the command's files, all of which are local."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.files import atomic_file

# Room for an ASS file with its fonts, and none for a video.
_MOST_MEGABYTES = 64


def read(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read((_MOST_MEGABYTES << 20) + 1)
    except OSError as error:
        raise InputError(f"{path} can't be read ({error.strerror}). Check the path.") from error
    if len(data) > _MOST_MEGABYTES << 20:
        raise InputError(f"{path} is over {_MOST_MEGABYTES} MB. Check that it is the right file.")
    return data


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuses, before any work is done, an output that is an input or can't be written."""
    taken = {_identity(path): f"the input {path}" for path in inputs}
    for path in outputs:
        if (identity := _identity(path)) in taken:
            raise InputError(f"Writing {path} would overwrite {taken[identity]}. Give a new name.")
        taken[identity] = "another output"
        folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
        if os.path.exists(path) and not path.is_file():
            raise InputError(f"{path} can't be written, as it is not a file. Give a new name.")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{path} can't be written in {folder}. Give another place.")


def write(path: Path, data: bytes) -> None:
    """Leaves the whole new file, or what was there."""
    try:
        with atomic_file(path) as file:
            file.write(data)
    except OSError as error:
        raise InputError(
            f"{path} can't be written ({error.strerror}). Give another place."
        ) from error


def _identity(path: Path) -> object:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
