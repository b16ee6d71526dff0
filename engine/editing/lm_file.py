"""Loads a KenLM model."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import kenlm

from ...schemas.compression import COMPRESSED_SUFFIXES, READ_ERRORS, through_codec
from ...schemas.errors import ModelError

# kenlm is a compiled module without type information.
KenLm = Any
_kenlm: Any = kenlm

new_state = _kenlm.State


def load_lm(path: Path) -> KenLm:
    """Load an ARPA or KenLM binary file, plain or compressed, without a progress bar."""
    if not path.is_file():
        raise ModelError(f"There is no language model file {path}. Check the path.")
    config = _kenlm.Config()
    config.show_progress = False
    config.arpa_complain = _kenlm.ARPALoadComplain.NONE
    try:
        if path.suffix not in COMPRESSED_SUFFIXES:
            return _kenlm.Model(os.fsencode(path), config)
        # kenlm has only the codecs whose headers were there when pip compiled it.
        with (
            path.open("rb") as file,
            through_codec(file, path) as packed,
            tempfile.NamedTemporaryFile() as plain,
        ):
            shutil.copyfileobj(packed, plain)
            plain.flush()
            return _kenlm.Model(plain.name, config)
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
