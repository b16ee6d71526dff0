"""The model files that a repair needs: fetching them, and naming their content."""

from importlib.metadata import version
from pathlib import Path

from ..schemas.errors import ModelError
from ..schemas.settings import Settings
from .hub import ensure_encoder
from .pack import Pack, digest
from .parser import ensure_parser


def prepare(settings: Settings) -> None:
    """Fetches what is missing, so that workers don't race to. Loads no model."""
    pack = Pack.open(settings)
    if pack.lm_path and not pack.lm_path.is_file():
        raise ModelError(f"The language model {pack.lm_path} is not a file. Check the path.")
    if pack.encoder:
        ensure_encoder(pack.encoder)
    ensure_parser(settings.spacy_model)


def model_fingerprint(settings: Settings) -> dict[str, str]:
    """All about the models that affects results."""
    pack = Pack.open(settings)
    parts = {
        "pack": digest(pack.folder),
        "parser": digest(ensure_parser(settings.spacy_model) / "meta.json"),
        "version": version("pronoun-repair"),
    }
    if pack.lm_path:
        parts["lm"] = digest(pack.lm_path)
    if pack.encoder:
        folder = ensure_encoder(pack.encoder)
        # A folder in Hugging Face's cache is named after its commit.
        given = Path(pack.encoder.name).is_dir()
        parts["encoder"] = digest(folder) if given else f"{pack.encoder.name}@{folder.name}"
    return parts
