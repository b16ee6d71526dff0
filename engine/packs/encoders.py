"""Fetches a base encoder from Hugging Face, once."""

import re
from pathlib import Path

from ...schemas.errors import ModelError
from ...schemas.messages import notify
from ...schemas.pack import Encoder
from .pack import file_digest

FILES = ("config.json", "tokenizer.json", "model.safetensors")


def ensure_encoder(encoder: Encoder) -> Path:
    """The folder that holds FILES. An encoder that is already here costs no request."""
    folder = Path(encoder.name)
    if folder.is_dir():
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise ModelError(f"The encoder folder {folder} lacks {', '.join(missing)}.")
        return folder
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(encoder.name, f, revision=encoder.revision) for f in FILES]
        paths = [path for path in cached if isinstance(path, str)]
        if len(paths) < len(FILES):
            notify(f"Downloading the encoder {encoder.name}. This happens once.")
            paths = [hf_hub_download(encoder.name, f, revision=encoder.revision) for f in FILES]
    # The hub's client lets its HTTP library's errors through, and changes that library.
    except Exception as error:
        raise ModelError(
            f"The encoder {encoder.name} is no folder and can't be downloaded from Hugging Face "
            f"({type(error).__name__}). Check the name and the network, or give --encoder or "
            f"--second-encoder a folder with its {', '.join(FILES)}."
        ) from error
    return Path(paths[0]).parent


def encoder_fingerprint(encoder: Encoder) -> str:
    if Path(encoder.name).is_dir():
        folder = ensure_encoder(encoder)
        return "-".join(file_digest(folder / name) for name in FILES)
    if re.fullmatch("[0-9a-f]{40}", encoder.revision or ""):
        return f"{encoder.name}@{encoder.revision}"
    # A folder in Hugging Face's cache is named after its commit.
    return f"{encoder.name}@{ensure_encoder(encoder).name}"
