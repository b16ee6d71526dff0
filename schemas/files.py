"""Writes a local file atomically."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

SCRATCH_SUFFIX = ".tmp"


@contextmanager
def atomic_file(path: str | Path, scratch_folder: str | Path | None = None) -> Iterator[BinaryIO]:
    """Opens a file that appears at `path` whole or not at all, also after a kill or a power cut.

    It is written under a hidden name in `scratch_folder`, by default beside `path`, and then
    renamed. Missing folders are made. A symbolic link keeps pointing at the new content.
    """
    target = Path(os.path.realpath(path))
    scratch = Path(scratch_folder or target.parent, f".{uuid.uuid4().hex}{SCRATCH_SUFFIX}")
    try:
        scratch.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.replace(target)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise
