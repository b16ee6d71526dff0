"""Copies models from object storage into the user's cache, since they load only from disk."""

import hashlib
import posixpath
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ..corpus import storage
from ..schemas.errors import ModelError
from ..schemas.messages import cause
from ..schemas.settings import PATH_SETTINGS, Settings


def on_disk(settings: Settings) -> Settings:
    """The settings with a local copy in place of each URL."""
    copies = {}
    for name in PATH_SETTINGS:
        if (url := getattr(settings, name, None)) and not storage.is_local(url):
            try:
                copies[name] = str(_copy(url.rstrip("/")))
            except (OSError, ValueError) as error:
                raise ModelError(
                    f"Can't copy {url} into {_cache()}: {cause(error)}. "
                    "Check the path, the credentials and the free space."
                ) from error
    return replace(settings, **copies)


def _cache() -> Path:
    return user_cache_path("pronoun-repair") / "models"


def _copy(url: str) -> Path:
    """A copy is named after its files' checksums, so a changed model is fetched again."""
    sources = sorted(f"{url}/{name}" for name in storage.names_under(url))
    if not sources and not storage.is_file(url):
        raise FileNotFoundError("there is no such file or folder")
    names = {source: source[len(posixpath.dirname(url)) + 1 :] for source in sources or [url]}
    if any(not {"", ".."}.isdisjoint(name.split("/")) for name in names.values()):
        raise ValueError("it holds a name that no local file can have")
    content = repr([(source, storage.checksum(source)) for source in names])
    home = _cache() / hashlib.sha256(content.encode()).hexdigest()[:32]
    if not home.is_dir():
        home.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{home}.lock"):
            if not home.is_dir():
                _download(names, home)
    return home / posixpath.basename(url)


def _download(names: dict[str, str], home: Path) -> None:
    with tempfile.TemporaryDirectory(dir=home.parent, prefix=".fetch-") as scratch:
        for source, name in names.items():
            path = Path(scratch, "copy", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with (
                storage.open_file(source) as stream,
                path.open("wb") as file,
            ):
                shutil.copyfileobj(stream, file)
        Path(scratch, "copy").rename(home)
