"""Finds, fetches and loads a spaCy model.

spaCy's models are not on PyPI. conda-forge has them as plain archives, which we unpack into our
own cache, so no conda installation is needed and the Python environment is left alone.
"""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from ...schemas.errors import ModelError
from ...schemas.messages import notify
from .cache import prepared
from .imports import import_without_torch

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT_PARSER = "en_core_web_md"

_CHANNEL = "conda-forge"
_MODEL_NAME = re.compile(r"[a-z]{2,3}(_[a-z]+){3}")
_TIMEOUT_SECONDS = 600
_is_only_user = False


def claim_spacy() -> None:
    """Says that no other code in this process uses spaCy, as a caller of the library might."""
    global _is_only_user
    _is_only_user = True


def import_spacy(name_or_folder: str | None) -> None:
    """The default parser never uses torch, though another model might."""
    if _is_only_user and name_or_folder is None:
        import_without_torch("spacy")


def ensure_parser(name_or_folder: str | None) -> Path:
    """Returns the model's folder, after fetching it if need be. Does not import spaCy."""
    name = name_or_folder or DEFAULT_PARSER
    given = Path(name).expanduser()
    if given.is_dir():
        return _model_in(given)
    if not _MODEL_NAME.fullmatch(name):
        raise ModelError(
            f"The spaCy model {name!r} is neither a folder nor a model's name. "
            f"Give the folder of an unpacked model, or a name such as {DEFAULT_PARSER}."
        )
    # A model serves one minor release of spaCy, and carries its number.
    series = ".".join(version("spacy").split(".")[:2])
    return prepared("spacy", f"{name}-{series}", partial(_install, name, series))


def load_parser(name_or_folder: str | None, exclude: tuple[str, ...] = ()) -> "Language":
    """Loads the model, less the components in `exclude`, once for each process."""
    return _load(ensure_parser(name_or_folder), exclude)


@cache
def _load(folder: Path, exclude: tuple[str, ...]) -> "Language":
    import spacy

    try:
        return spacy.load(folder, exclude=exclude)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Can't load the spaCy model in {folder}: {error}\n"
            f"Give a complete model for spaCy {spacy.about.__version__}. "
            "If this one was fetched for you, delete its folder and it will be fetched again."
        ) from error


def _model_in(folder: Path) -> Path:
    """The folder itself or, in an installed model package, the one inside it."""
    for config in (folder / "config.cfg", *sorted(folder.glob("*/config.cfg"))):
        if config.is_file():
            return config.parent
    raise ModelError(
        f"{folder} holds no spaCy model: it has no config.cfg. "
        f"Give the folder of an unpacked model, or a name such as {DEFAULT_PARSER}."
    )


def _install(name: str, series: str, folder: Path) -> None:
    import asyncio

    notify(f"Fetching the spaCy model {name} from {_CHANNEL} (once).")
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-") as scratch:
        # In a thread of its own, since a notebook's thread already runs an event loop.
        with ThreadPoolExecutor(1) as pool:
            package = pool.submit(asyncio.run, _download(name, series, Path(scratch))).result()
        for part in _model_in(package / "site-packages" / name).iterdir():
            part.rename(folder / part.name)


async def _download(name: str, series: str, scratch: Path) -> Path:
    from rattler import Client, Gateway
    from rattler.networking.middleware import RetryMiddleware
    from rattler.package_streaming import download_and_extract

    package = scratch / "package"
    try:
        client = Client([RetryMiddleware(2)], timeout=_TIMEOUT_SECONDS)
        gateway = Gateway(cache_dir=scratch / "index", client=client)
        spec = f"spacy-model-{name} {series}.*"
        found = await gateway.query([_CHANNEL], ["noarch"], [spec], recursive=False)
        records = [record for source in found for record in source]
        if records:
            newest = max(records, key=lambda record: (record.version, record.build_number))
            digest, _ = await download_and_extract(client, newest.url, package)
            # Its expected_sha argument lets a wrong file through.
            if digest != newest.sha256:
                raise ValueError("the download does not match its checksum")
    except Exception as error:  # rattler's errors share no narrower base.
        raise ModelError(
            f"Can't fetch the spaCy model {name} from {_CHANNEL}: {error}\n"
            "Connect to the network for this first use, or give the folder of an unpacked model "
            "instead of its name."
        ) from error
    if not records:
        raise ModelError(
            f"{_CHANNEL} has no spaCy model {name} for spaCy {series}. "
            "Check the name, or give the folder of an unpacked model."
        )
    return package
