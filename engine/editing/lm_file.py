"""Loads a KenLM model. kenlm is optional, since it must be compiled."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from ...schemas.compression import COMPRESSED_SUFFIXES, READ_ERRORS, through_codec
from ...schemas.errors import ModelError

# kenlm is a compiled module without type information.
KenLm = Any

INSTALL_KENLM = "Install it with `pip install kenlm`, on Python 3.11 or 3.12 with a C++ compiler"


@cache
def kenlm_module() -> Any:
    """None where it is not installed."""
    try:
        import kenlm
    except ImportError:
        return None
    return kenlm


def load_lm(path: Path) -> KenLm:
    """Load an ARPA or KenLM binary file, plain or compressed, without a progress bar."""
    if not path.is_file():
        raise ModelError(f"There is no language model file {path}. Check the path.")
    if not (kenlm := kenlm_module()):
        raise ModelError(f"The language model {path} needs kenlm. {INSTALL_KENLM}.")
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        if path.suffix not in COMPRESSED_SUFFIXES:
            return kenlm.Model(os.fsencode(path), config)
        # kenlm has only the codecs whose headers were there when pip compiled it.
        # Windows can't reopen an open file, nor delete one that a model has mapped.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            plain = Path(scratch, "model")
            with (
                path.open("rb") as file,
                through_codec(file, path) as packed,
                plain.open("wb") as out,
            ):
                shutil.copyfileobj(packed, out)
            return kenlm.Model(os.fsencode(plain), config)
    except (*READ_ERRORS, UnicodeDecodeError) as error:
        raise ModelError(
            f"Can't load the language model {path}: {_cause(error)}. Give a complete ARPA or KenLM "
            "binary file of order 2 to 6, or build one with `pronoun-repair train lm`."
        ) from error


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):  # kenlm's message quoted bytes of the file
        return "it is in neither format"
    # kenlm's message starts with the C++ function that threw.
    text = str(error.__cause__ or error).strip()
    return text.split("\n")[-1][:200].rstrip(". ")
