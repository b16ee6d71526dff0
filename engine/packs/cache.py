"""Folders in the user's cache that are made once, whole, however many processes want them."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ...schemas.errors import ModelError


def prepared(kind: str, name: str, write: Callable[[Path], None]) -> Path:
    """`write` fills an empty folder, unless another process has done so."""
    folder = user_cache_path("pronoun-repair") / kind / name
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".new-") as scratch:
                    (new := Path(scratch, "folder")).mkdir()
                    write(new)
                    new.rename(folder)
    except OSError as error:
        raise ModelError(
            f"Can't store a model in {folder.parent}: {error}. Make that folder writable and "
            "give it room, or set XDG_CACHE_HOME to another."
        ) from error
    return folder
