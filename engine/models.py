"""The models that a repair needs: fetching them, and naming all that affects its results.

Nothing here loads a model, and only a machine with NVIDIA's driver imports torch.
"""

import ctypes
import hashlib
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ..schemas.errors import ModelError
from ..schemas.pack import Encoder
from ..schemas.settings import Settings
from .hub import FILES, ensure_encoder
from .pack import Pack, digest
from .parser import ensure_parser

# Their releases may parse, inflect or score a line differently.
_LIBRARIES = ("spacy", "lemminflect", "kenlm")
_ENGINE = Path(__file__).parent
_NOT_THE_REPAIR = {"packs", "subtitles", "wmt16", "figures.py"}


def prepare(settings: Settings) -> None:
    """Fetches what is missing, so that workers don't race to."""
    pack = _opened(settings)
    for encoder in pack.encoders:
        ensure_encoder(encoder)
    ensure_parser(settings.spacy_model)


def model_fingerprint(settings: Settings, machine: str | None = None) -> dict[str, str]:
    """All about the models and the code that affects results.

    `machine` is the architecture of the processor that repairs, if that is not this one.
    """
    pack = _opened(settings)
    parts = {
        "pack": "-".join(map(digest, pack.folders)),
        "parser": digest(ensure_parser(settings.spacy_model)),
        "precision": precision(pack, machine),
        "version": version("pronoun-repair"),
        "code": _code_digest(),
        "libraries": ", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
    }
    if pack.lm_path:
        parts["lm"] = digest(pack.lm_path)
    if pack.encoders:
        parts["encoder"] = ", ".join(map(_encoder_fingerprint, pack.encoders))
    return parts


def precision(pack: Pack, machine: str | None = None) -> str:
    """The arithmetic that the pack's classifier will use."""
    if uses_gpu(pack):
        return "fp16"
    is_x86 = (machine or platform.machine()).lower() in ("x86_64", "amd64")
    if pack.manifest.classifier == "masked-word" and pack.settings.quantise and is_x86:
        return "int8"
    return "fp32"


def uses_gpu(pack: Pack) -> bool:
    device = pack.settings.device
    return pack.encoder is not None and (device == "cuda" or (device == "auto" and _has_gpu()))


@cache
def _has_gpu() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if platform.system() == "Windows" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def _opened(settings: Settings) -> Pack:
    pack = Pack.open(settings)
    if pack.lm_path and not pack.lm_path.is_file():
        raise ModelError(f"The language model {pack.lm_path} is not a file. Check the path.")
    return pack


def _encoder_fingerprint(encoder: Encoder) -> str:
    if Path(encoder.name).is_dir():
        folder = ensure_encoder(encoder)
        return "-".join(digest(folder / name) for name in FILES)
    if re.fullmatch("[0-9a-f]{40}", encoder.revision or ""):
        return f"{encoder.name}@{encoder.revision}"
    # A folder in Hugging Face's cache is named after its commit.
    return f"{encoder.name}@{ensure_encoder(encoder).name}"


@cache
def _code_digest() -> str:
    """Of the rewriter and the rest of the engine, which a clone changes without a new version."""
    whole = hashlib.sha256()
    for folder in (_ENGINE, _ENGINE.parent / "schemas"):
        for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py")):
            if name.partition("/")[0] not in _NOT_THE_REPAIR:
                whole.update(f"{name}\0{(folder / name).read_text('utf-8')}\0".encode())
    return whole.hexdigest()[:16]
